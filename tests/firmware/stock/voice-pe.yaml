# Stands in for the stock firmware, which needs the internet to validate. It has the stock ids and
# audio formats that Earshot's package depends on.
esphome: {name: stock, min_version: 2025.7.0}
esp32: {variant: esp32s3, flash_size: 16MB, framework: {type: esp-idf}}
psram: {mode: octal}
api:
wifi: {ssid: test, password: test-password}
external_components: [{source: components}]
voice_kit: {}
binary_sensor: [{platform: gpio, id: center_button, pin: GPIO1}]
i2s_audio:
  - {id: input_bus, i2s_lrclk_pin: GPIO14, i2s_bclk_pin: GPIO13}
  - {id: output_bus, i2s_lrclk_pin: GPIO7, i2s_bclk_pin: GPIO8}
microphone:
  - platform: i2s_audio
    id: i2s_mics
    i2s_audio_id: input_bus
    i2s_din_pin: GPIO15
    adc_type: external
    channel: stereo
    bits_per_sample: 32bit
    sample_rate: 16000
speaker:
  - {platform: i2s_audio, id: device_speaker, i2s_audio_id: output_bus, i2s_dout_pin: GPIO10, dac_type: external}
voice_assistant:
  microphone: {microphone: i2s_mics, channels: 0}
  speaker: device_speaker
