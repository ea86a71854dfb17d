blueprint:
  name: "Earshot: let help in"
  description: >-
    Turns lights on when someone may need help, and unlocks doors. A false alert at night would
    leave a door open, so it is unlocked only once a carer has said that they are going.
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
    lights:
      name: Lights
      default: []
      selector:
        entity:
          multiple: true
          filter:
            domain: light
    locks:
      name: Locks to open
      default: []
      selector:
        entity:
          multiple: true
          filter:
            domain: lock
    at_once:
      name: Unlock at once
      description: Do not wait for a carer to answer.
      default: false
      selector:
        boolean:
mode: queued
variables:
  at_once: !input at_once
triggers:
  - trigger: earshot.alert
    id: alert
    target:
      device_id: !input rooms
    options: &needs_help
      kind: [call, fall, distress, no_movement, long_stay, alarm_sounding, no_visit]
  - trigger: earshot.acknowledged
    id: going
    target:
      device_id: !input rooms
    options: *needs_help
actions:
  - action: light.turn_on
    continue_on_error: true
    target:
      entity_id: !input lights
  - condition: "{{ at_once or trigger.id == 'going' }}"
  - action: lock.unlock
    target:
      entity_id: !input locks
