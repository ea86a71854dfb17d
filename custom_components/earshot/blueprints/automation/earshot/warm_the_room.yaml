blueprint:
  name: "Earshot: warm the room"
  description: >-
    Turns the heating up when the room has been cold for half an hour, and puts it back as it was
    afterwards. If Home Assistant restarts meanwhile, it stays up.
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
    heating:
      name: Thermostat
      selector:
        entity:
          filter:
            domain: climate
    temperature:
      name: Temperature, in your own unit
      default: 22
      selector:
        number: {min: 15, max: 85, unit_of_measurement: "°", mode: box}
    minutes:
      name: For how long
      default: 90
      selector:
        number: {min: 10, max: 480, unit_of_measurement: "min", mode: box}
mode: single
max_exceeded: silent
variables:
  before: "earshot_{{ this.entity_id.split('.')[1] }}"
triggers:
  - trigger: earshot.notice
    target:
      device_id: !input rooms
    options:
      kind: [cold_room]
actions:
  - action: scene.create
    data:
      scene_id: "{{ before }}"
      snapshot_entities: !input heating
  - action: climate.set_temperature
    target:
      entity_id: !input heating
    data:
      temperature: !input temperature
      hvac_mode: heat
  - delay:
      minutes: !input minutes
  - action: scene.turn_on
    target:
      entity_id: "scene.{{ before }}"
