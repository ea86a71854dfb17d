# ruff: noqa: RUF001 - Cyrillic and CJK characters are intended
"""What the resident may say, in each language. Templates use Assist's sentence syntax.

A template matches only a whole transcript, so "I'm not fine" and "I'm fine, help" match none.
Speech-to-text turns coughs and screams into "Okay" or "Yeah", so no single word means fine.
"""

import re
from dataclasses import dataclass

from ..core.common.words import spoken

# Assist strips punctuation only beside a space, and these languages write none.
_JA_BREAK, _ZH_BREAK = "[、|。|！][ ]", "[，|,|。|！][ ]"


@dataclass(frozen=True)
class Grammar:
    fine: str
    """A statement that the speaker is well, whatever the question was."""
    prefix: str
    suffix: str
    """Up to two of each may surround `fine`."""
    distress_pattern: str
    """A regular expression for words that make any other reply an immediate alert."""
    help_requests: tuple[str, ...]
    """Sentences that raise `call` when said to Assist."""
    confirmations: tuple[str, ...] = ()
    """These mean fine only in reply to "Are you all right?"."""
    separator: str = " "

    def build_fine_template(self) -> str:
        prefix, suffix = f"[({self.prefix}){self.separator}]", f"[{self.separator}({self.suffix})]"
        repetition = f"[{self.separator}({self.fine})]"
        return f"{prefix}{prefix}({self.fine}){repetition}{suffix}{suffix}"


GRAMMARS = {
    "en": Grammar(
        fine=(
            "(I'm|I’m|Im|I am|I feel) [just|quite|perfectly|absolutely|really|very|doing]"
            " (fine|okay|ok|all right|alright|good|well|great)"
            "|(everything is|everything's|everything’s|all is) (fine|okay|ok|all right|alright)"
            "|(I'm|I’m|I am) not hurt|[it's|it’s] all (good|fine)|all is well"
            "|(fine|very well) (thanks|thank you)"
        ),
        prefix="oh|ah|well|yes|yeah|yep|no|okay|ok|sorry|thanks|thank you|don't worry|don’t worry",
        suffix=(
            "thanks|thank you [very much]|dear|love|darling|Earshot|now|really|honestly"
            "|don't worry|don’t worry"
        ),
        confirmations=("[oh] (yes|yeah) I am [thanks|thank you] [dear|love]",),
        distress_pattern=(
            r"\b(help|no|not|can['’]?t|cannot|hurts?|pain|fell|fallen|stuck|dizzy|bleeding"
            r"|ambulance|doctor)\b"
        ),
        help_requests=(
            "[please] help [me] [help [me]] [help [me]] [please]",
            "[please] (call [for]|get|send [for]|I need) help [please]",
            "[help [me]] (I have|I've|I’ve|I) (fallen|fell) [over|down]"
            " [[and] [I] (can't|can’t|cannot) get up]",
            "[help [me]] I (can't|can’t|cannot) get up",
        ),
    ),
    "de": Grammar(
        fine=(
            "(mir (geht es|geht's|geht’s|gehts)|es geht mir) [sehr|ganz] gut"
            "|ich bin (okay|ok|in Ordnung|wohlauf)|mir fehlt nichts|[mir ist] nichts passiert"
            "|[es ist|bei mir ist] alles (gut|in Ordnung|okay|ok|bestens)"
        ),
        prefix="oh|ach|ja|jaja|nein|doch|okay|danke|keine Sorge",
        suffix="danke [schön|sehr]|dankeschön|vielen Dank|Schatz|Liebes|wirklich|keine Sorge",
        distress_pattern=r"\b(hilf|helf|nein\b|nicht\b|weh\b|schmerz|arzt)|gefallen|gestürzt",
        help_requests=(
            "[zu] Hilfe [Hilfe] [Hilfe] [bitte]",
            "[bitte] (hilf|helft|helfen Sie) mir [bitte]",
            "[bitte] (ruf|rufe|rufen Sie|hol|hole|holen Sie|ich brauche) [bitte] [um] Hilfe",
            "[Hilfe] ich bin (gestürzt|gefallen|hingefallen)",
            "[Hilfe] ich kann nicht [mehr] aufstehen",
        ),
    ),
    "es": Grammar(
        fine=(
            "[yo] (estoy|me encuentro|me siento) ([muy] bien|perfectamente)"
            "|todo [va|está|esta] bien|no me (pasa|ha pasado) nada|[muy] bien gracias"
        ),
        prefix="ay|ah|oh|sí|si|bueno|pues|vale|gracias|tranquilo|tranquila",
        suffix="[muchas] gracias|cariño|hijo|hija|querido|querida|de verdad|no te preocupes",
        distress_pattern=r"\b(ay[uú]d|socorro|auxilio|no\b|duele|dolor|ca[ií]do|caí\b|ambulancia)",
        help_requests=(
            "(ayuda|socorro|auxilio|ayúdame|ayúdenme) [ayuda|socorro|auxilio] [por favor]",
            "(pide|pida|busca|necesito|llama [para pedir|por]) ayuda [por favor]",
            "[ayuda|socorro] (me he (caído|caido)|me (caí|cai))",
            "[ayuda|socorro] (no puedo levantarme|no me puedo levantar)",
        ),
    ),
    "fr": Grammar(
        fine=(
            "je (vais|me sens) [très] bien|je (n'ai|n’ai) rien|(ça|ca) va [[très] bien]"
            "|tout va [très] bien|très bien merci"
        ),
        prefix="oh|ah|oui|ouais|mais oui|ben|merci",
        suffix="merci [beaucoup|bien]|mon chéri|ma chérie|vraiment|maintenant",
        distress_pattern=r"\b(aide|secours|non\b|pas\b|mal\b|tomb[ée]|ambulance|médecin)",
        help_requests=(
            "(au secours|(à|a) (l'aide|l’aide)) [au secours|(à|a) (l'aide|l’aide)]",
            "(aidez-moi|aide-moi|aidez moi|aide moi)",
            "(appelle|appelez) (les secours|au secours|(à|de) (l'aide|l’aide))",
            "(j'ai|j’ai) besoin (d'aide|d’aide)",
            "[au secours|à (l'aide|l’aide)] je suis (tombé|tombée)",
            "je [ne] peux (pas|plus) me relever",
        ),
    ),
    "ja": Grammar(
        fine=(
            "(私は|わたしは|(はい|ええ|うん)[、][ ])(大丈夫|だいじょうぶ|平気|へいき|無事|元気)"
            "[です|だ][よ]"
            "|(大丈夫|だいじょうぶ|平気|へいき|無事|元気)(です[よ]|だ[よ]|よ)"
            "|(問題|何とも|なんとも)(ありません|ないです|ないよ)"
        ),
        prefix="あ|ああ|あら|はい|ええ|うん|大丈夫|ありがとう",
        suffix="ありがとう[ございます|ね]|大丈夫|心配しないで",
        separator=_JA_BREAK,
        distress_pattern="助け|たすけ|痛|いたい|転|倒れ|ない|ません|いいえ|だめ|ダメ|救急",
        help_requests=(
            f"[(誰か|だれか){_JA_BREAK}](助けて|たすけて)[{_JA_BREAK}(助けて|たすけて)][ください]",
            "(助け|たすけ|誰か|人)を(呼んで|よんで)[ください]",
            f"[助けて{_JA_BREAK}](転|ころ)(びました|んだ|んでしまいました|んじゃった)",
            "(倒れ(ました|た)|(起き上がれ|立て)(ない|ません))",
        ),
    ),
    "ru": Grammar(
        fine=(
            "[со мной|у меня] (всё|все) (хорошо|нормально|в порядке|отлично)|я в порядке"
            "|[я] (чувствую себя|себя чувствую) (хорошо|нормально)"
            "|[я] (хорошо|нормально) себя чувствую|ничего не случилось"
        ),
        prefix="ой|ох|ах|да|да-да|ага|ну|нет|спасибо",
        suffix="спасибо [большое]|благодарю|дорогой|дорогая|милый|милая|не (волнуйся|волнуйтесь)",
        distress_pattern=r"\b(помо[гщ]|спасите|нет?\b|больно|болит|плохо|упал|скорую|врач)",
        help_requests=(
            "(помогите|помоги|спасите|на помощь) [мне|помогите] [пожалуйста]",
            "(позови|позовите) на помощь",
            "(вызови|вызовите|позови|позовите|мне нужна) помощь",
            "[помогите] я (упал|упала) [и не могу встать]",
            "[я] не могу встать",
        ),
    ),
    "zh-Hans": Grammar(
        fine=(
            "我(没事[儿]|没有事|没问题|很好|挺好[的]|还好|好着呢|好好的)[的|了|啊|呀]"
            f"|一切(都好|正常|都正常)|没事[儿]{_ZH_BREAK}没事[儿]"
        ),
        prefix="哦|噢|啊|哎|嗯|是的|对|好|没事[儿]|谢谢",
        suffix="谢谢[你|您]|没事[儿]|放心[吧]|别担心|不用担心|孩子",
        separator=_ZH_BREAK,
        distress_pattern="救|帮|不|疼|痛|摔|跌|晕|我有事",
        help_requests=(
            f"(救命|来人)[啊|呀][{_ZH_BREAK}救命[啊|呀]]",
            "[请|快](救救我|帮帮我|叫人来[帮忙]|呼救|求救|呼叫帮助)",
            "我需要帮助",
            f"[救命{_ZH_BREAK}]我(摔倒|跌倒|起不来)了",
        ),
    ),
}


def get_fine_templates(language: str, *, is_standard_question: bool) -> list[str]:
    """English is always accepted. To "Do you need anyone?", "Yes, I am" does not mean fine."""
    templates = []
    for grammar in _get_grammars(language):
        templates.append(grammar.build_fine_template())
        if is_standard_question:
            templates += grammar.confirmations
    return templates


def indicates_distress(transcript: str, language: str) -> bool:
    patterns = (grammar.distress_pattern for grammar in _get_grammars(language))
    return any(re.search(pattern, transcript, re.IGNORECASE) for pattern in patterns)


def _get_grammars(language: str) -> list[Grammar]:
    return [GRAMMARS[name] for name in dict.fromkeys([spoken(language), "en"])]
