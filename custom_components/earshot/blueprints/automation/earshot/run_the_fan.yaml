blueprint:
  name: "Earshot: run the fan"
  description: >-
    Airs the room after a shower or a bath, and when it stays damp or stale.
  domain: automation
  homeassistant:
    min_version: 2026.10.0
  input:
    rooms:
      name: Rooms
      selector:
        device:
          multiple: true
          filter:
            integration: earshot
    fan:
      name: Fan
      selector:
        entity:
          filter:
            domain: [fan, switch]
    minutes:
      name: For how long
      default: 20
      selector:
        number: {min: 0, max: 180, unit_of_measurement: "min", mode: box}
mode: restart
triggers:
  - trigger: earshot.visit_ended
    target:
      device_id: !input rooms
    options:
      activity: [shower, bath]
  - trigger: earshot.notice
    target:
      device_id: !input rooms
    options:
      kind: [damp, stale_air]
actions:
  - action: homeassistant.turn_on
    target:
      entity_id: !input fan
  - delay:
      minutes: !input minutes
  - action: homeassistant.turn_off
    target:
      entity_id: !input fan
