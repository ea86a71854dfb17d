# Calls for help, and harmless phrases, many of which sound alike. Model-made, and not checked by
# a speaker. After a "/" come the phonemes, where eSpeak's are not those that Kokoro was taught.
en:
  help: >-
    Help! | Help me! | Help, help! | Please help! | Somebody help! | Help me, please. |
    I need help! | Oh, help. | Help, I've fallen! | Someone help me! | Help?
  speech: >-
    Hello! | Hello, hello! | Hell! | Held it. | Hold me! | Good health! | Myself. | Yep! |
    Tell me! | The shelf. | Oh, well. | Half past. | Hop up! | Somebody else! | I felt it. |
    I need soap! | Hey! | Please hold! | Oh, hell, I fell asleep. | Hurry up! | The belt.
de:
  help: >-
    Hilfe! | Hilfe. | Hilfe, Hilfe! | Zu Hilfe! | Hilf mir! | Ich brauche Hilfe! |
    Hilfe, bitte! | Helft mir!
  speech: >-
    Hallo! | Hilde! | Die Hälfte. | Himmel! | Milch | Seife! | Bitte! | Hier bin ich! |
    Silber. | Stille. | Zu Hause! | Ich brauche Kaffee! | Halt! | Guten Morgen! |
    Wo ist meine Brille? | Danke schön. | Heute bleibt es kühl und windig. |
    Die Wäsche ist gleich fertig. | Elf Uhr. | Hinter dir!
fr:
  help: >-
    Au secours! | Au secours. | Au secours, au secours! | À l'aide! | À l'aide, à l'aide! |
    Aidez-moi! | Aidez-moi, s'il vous plaît!
  speech: >-
    Bonjour! | Au revoir! | Allô! | Allez! | C'est court. | Tous les jours. |
    Elle est laide. | À la mer! | Écoutez-moi! | Excusez-moi! | Dans la cour. | À table! |
    S'il vous plaît! | Merci beaucoup. | Il pleuvra demain matin. | Au second. |
    Où est le savon? | Attendez!
es:
  help: >-
    ¡Ayuda! | Ayuda. | ¡Ayuda, ayuda! | ¡Socorro! | ¡Socorro, socorro! | ¡Auxilio! |
    ¡Ayúdame! | ¡Ayuda, por favor! | ¡Ayúdenme!
  speech: >-
    ¡Hola! | ¡Ahora! | Sin duda. | La lluvia. | ¡Corre! | El gorro. | ¡Emilio! | En julio. |
    ¡Escúchame! | ¡Por favor! | Buenos días. | Azúcar. | Ayer. | ¿Dónde está la toalla? |
    Mañana hará buen tiempo. | ¡Saluda! | El domicilio. | ¡Qué calor!
ru:
  help: >-
    Помогите! | Помогите. | Помогите, помогите! | Помоги! | Помогите мне! | Спасите! |
    На помощь! | Помогите, пожалуйста!
  speech: >-
    Привет! | Подождите! | Посмотрите! | Помидоры. | Спасибо! | Простите! | Пожалуйста! |
    Помню. | Погоди! | На почту. | Доброе утро. | Позвоните мне! | Где полотенце? |
    Завтра будет холодно. | Полночь. | Заходите! | Помой руки. | Помолчи!
ja:
  help: >-
    たすけて！/tasɯkete! | たすけて。/tasɨkete. | たすけてー！/tasɨketeː! | たすけて、たすけて！/tasɨkete tasɨkete! |
    だれか、たすけて！/daɾeka tasɨkete! | たすけてください！/tasɯkete kɯdasai!
  speech: >-
    こんにちは！/koɲɲiʨiβa! | ただいま！/tadaima! | あけて！/akete! | たしかに。/taɕikaɲi. | まって！/maʔte! |
    かたづけて。/kataʣɨkete. | たべてください。/tabete kɯdasai. | だれですか？/daɾe desɨka? | おはよう！/ohajoː! |
    ありがとう。/aɾʲiɡatoː. | きをつけて！/kʲi o ʦɨkete! | たかいね。/takai ne. | すてて。/sɨtete. |
    あしたはあめがふります。/aɕita βa ame ɡa ɸɯɾʲimasɨ. | おふろがわきました。/oɸɯɾo ɡa βakʲimaɕita.
zh:
  help: >-
    救命！/ʨjou↘mi↘ŋ! | 救命啊！/ʨjou↘mi↘ŋ a! | 救命，救命！/ʨjou↘mi↘ŋ ʨjou↘mi↘ŋ! | 救救我！/ʨjou↘ʨjou↘ wo↓! |
    来人啊！/lai↗ɻə↗n a! | 帮帮我！/pa→ŋpa→ŋ wo↓!
  speech: >-
    你好！/ni↓xau↓! | 九点。/ʨjou↓tjɛ↓n. | 就是！/ʨjou↘ʂɨ↘! | 明天。/mi↗ŋtʰjɛ→n. | 谢谢！/ɕje↘ɕje! |
    来了！/lai↗lɤ! | 等等我！/tə↓ŋtə↓ŋ wo↓! | 吃饭啊！/ꭧʰɨ→fa↘n a! | 说明。/ʂwo→mi↗ŋ. | 好棒啊！/xau↓pa↘ŋ a! |
    早上好。/ʦau↓ʂa↘ŋxau↓. | 今天天气很冷。/ʨi→ntʰjɛ→n tʰjɛ→nʨʰi↘ xə↓n lə↓ŋ. |
    毛巾在哪里？/mau↗ʨi→n ʦai↘ na↓li↓?
