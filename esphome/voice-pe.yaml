# An ESPHome package that adds Earshot's stream to the stock firmware of the Home Assistant Voice
# Preview Edition. List it after the stock package, and put earshot_password in secrets.yaml.
# docs/microphones.md has the steps. It has never been flashed, and the stream is not encrypted.
esphome:
  min_version: 2026.12.0
  project:
    name: earshot.voice-pe  # Earshot discovers a project whose name starts with "earshot."
    version: "1"

web_server:
  auth:
    type: digest
    username: earshot
    password: !secret earshot_password
  local: true
  log: false
  ota: false

# Echo cancellation only: noise suppression and automatic gain remove faint sounds.
# The wake word also reads channel 1. Speech-to-text keeps the fully processed channel 0.
voice_kit:
  channel_1_stage: AEC

microphone_http_stream:
  stream_id: earshot
  source:
    microphone: i2s_mics
    channels: 1
    gain_factor: 4

# The stock firmware does not report a single press. Earshot finds this entity by its name.
binary_sensor:
  - platform: copy
    source_id: center_button
    name: Answer button
    internal: false
