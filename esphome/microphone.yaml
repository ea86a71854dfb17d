# An ESP32-S3 with an I2S microphone, such as an INMP441, that serves its audio to Earshot.
# Change the first block, and put wifi_ssid, wifi_password, api_key and earshot_password in
# secrets.yaml. It has never been flashed, and the stream is not encrypted.
substitutions:
  name: bathroom-microphone
  ws_pin: GPIO5
  sck_pin: GPIO6
  sd_pin: GPIO4

esphome:
  name: ${name}
  min_version: 2026.12.0
  project:
    name: earshot.microphone  # Earshot discovers a project whose name starts with "earshot."
    version: "1"

esp32:
  variant: esp32s3
  framework:
    type: esp-idf

logger:

api:
  encryption:
    key: !secret api_key

ota:
  - platform: esphome
    encryption:
      key: !secret api_key

wifi:
  ssid: !secret wifi_ssid
  password: !secret wifi_password
  power_save_mode: none  # modem sleep would overflow the stream's buffer

web_server:
  auth:
    type: digest
    username: earshot
    password: !secret earshot_password
  local: true
  log: false
  ota: false

i2s_audio:
  i2s_lrclk_pin: ${ws_pin}
  i2s_bclk_pin: ${sck_pin}

microphone:
  - platform: i2s_audio
    id: room_microphone
    adc_type: external
    i2s_din_pin: ${sd_pin}
    channel: left
    sample_rate: 16000
    # An INMP441 needs 64 clock cycles a frame, and ESPHome makes each slot as wide as a sample.
    bits_per_sample: 32bit

microphone_http_stream:
  stream_id: earshot
  source:
    microphone: room_microphone
    gain_factor: 16  # 24 dB, since full scale is 120 dB SPL on such microphones
