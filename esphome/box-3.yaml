# An ESPHome package that adds Earshot's stream to the stock voice assistant firmware of the
# ESP32-S3-BOX-3. List it after the stock package, and put earshot_password in secrets.yaml.
# docs/microphones.md has the steps. It has never been flashed, and the stream is not encrypted.
esphome:
  min_version: 2026.12.0
  project:
    name: earshot.box-3  # Earshot discovers a project whose name starts with "earshot."
    version: "1"

web_server:
  auth:
    type: digest
    username: earshot
    password: !secret earshot_password
  local: true
  log: false
  ota: false

# The microphone and the speaker share one bus. Without full duplex the stream would lock the
# speaker out, and with it both must use the microphone's sample rate.
i2s_audio:
  - id: !extend i2s_audio_bus
    full_duplex: true

audio_dac:
  - id: !extend es8311_dac
    sample_rate: 16000

speaker:
  - id: !extend box_speaker
    sample_rate: 16000
  - platform: resampler  # the stock timer sound is 48 kHz
    id: earshot_resampler
    output_speaker: box_speaker

media_player:
  - id: !extend speaker_media_player
    announcement_pipeline:
      speaker: earshot_resampler
      sample_rate: 16000

microphone_http_stream:
  stream_id: earshot
  source:
    microphone: box_mic

# Earshot finds this entity by its name.
binary_sensor:
  - platform: copy
    source_id: top_left_button
    name: Answer button
    internal: false
