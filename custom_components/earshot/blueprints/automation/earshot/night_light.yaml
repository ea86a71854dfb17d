blueprint:
  name: "Earshot: night light"
  description: >-
    Lights the way during a visit at night, and for a while after it. Choose a light outside the
    room: one that Earshot's light sensor can see would be taken for the person's own doing.
  domain: automation
  homeassistant:
    min_version: 2026.10.0
  input:
    occupied:
      name: The room's Occupied sensor
      selector:
        entity:
          filter:
            integration: earshot
            device_class: occupancy
    light:
      name: Light
      selector:
        entity:
          filter:
            domain: light
    brightness:
      name: Brightness
      default: 15
      selector:
        number: {min: 1, max: 100, unit_of_measurement: "%", mode: box}
    minutes:
      name: Stays on afterwards for
      default: 3
      selector:
        number: {min: 0, max: 30, unit_of_measurement: "min", mode: box}
    after:
      name: From
      default: "22:00:00"
      selector:
        time:
    before:
      name: Until
      default: "07:00:00"
      selector:
        time:
mode: restart
variables:
  occupied: !input occupied
triggers:
  - trigger: state
    entity_id: !input occupied
    to: "on"
conditions:
  - condition: time
    after: !input after
    before: !input before
actions:
  - action: light.turn_on
    target:
      entity_id: !input light
    data:
      brightness_pct: !input brightness
  - wait_template: "{{ not is_state(occupied, 'on') }}"
  - delay:
      minutes: !input minutes
  - action: light.turn_off
    target:
      entity_id: !input light
