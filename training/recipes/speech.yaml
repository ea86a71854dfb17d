# The speech that the shipped model is trained on, besides the recordings.
folder: runs/speech
others: true
jobs: 8
piper:
  - hf://rhasspy/piper-voices/en/en_US/john/medium/en_US-john-medium.onnx
  - hf://rhasspy/piper-voices/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx
  - hf://rhasspy/piper-voices/en/en_GB/cori/high/en_GB-cori-high.onnx
talk:
  fillets-cs: /usr/share/games/fillets-ng/sound/*/cs
  fillets-nl: /usr/share/games/fillets-ng/sound/*/nl
  asterisk-en: /usr/share/asterisk/sounds/en_US_f_Allison
  asterisk-es: /usr/share/asterisk/sounds/es_MX_f_Allison
  asterisk-fr: /usr/share/asterisk/sounds/fr_CA_f_June
  asterisk-it: /usr/share/asterisk/sounds/it_IT_m_Carlo
  asterisk-ru: /usr/share/asterisk/sounds/ru_RU_f_IvrvoiceRU
  festvox-ru: /usr/share/festival/voices/russian/msu_ru_nsh_clunits/wav
dev_talk: [fillets-nl, asterisk-it]
