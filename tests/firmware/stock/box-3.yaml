# Stands in for the stock firmware, which needs the internet to validate. It has the stock ids and
# audio formats that Earshot's package depends on.
esphome: {name: stock, friendly_name: Stock, min_version: 2025.2.0}
esp32: {variant: esp32s3, flash_size: 16MB, framework: {type: esp-idf}}
psram: {mode: octal}
api:
wifi: {ssid: test, password: test-password}
i2c: {scl: GPIO18, sda: GPIO8}
binary_sensor: [{platform: gpio, id: top_left_button, pin: GPIO1, internal: true}]
i2s_audio: [{id: i2s_audio_bus, i2s_lrclk_pin: GPIO5, i2s_bclk_pin: GPIO17, i2s_mclk_pin: GPIO2}]
audio_dac: [{platform: es8311, id: es8311_dac, sample_rate: 48000}]
microphone:
  - platform: i2s_audio
    id: box_mic
    i2s_din_pin: GPIO16
    adc_type: external
    bits_per_sample: 16bit
    sample_rate: 16000
speaker:
  - platform: i2s_audio
    id: box_speaker
    i2s_dout_pin: GPIO15
    dac_type: external
    audio_dac: es8311_dac
    channel: left
    bits_per_sample: 16bit
    sample_rate: 48000
media_player:
  - platform: speaker
    id: speaker_media_player
    name: None
    announcement_pipeline: {speaker: box_speaker, sample_rate: 48000, num_channels: 1}
voice_assistant: {microphone: box_mic, media_player: speaker_media_player}
