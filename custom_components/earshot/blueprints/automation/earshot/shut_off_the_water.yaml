blueprint:
  name: "Earshot: shut off the water"
  description: >-
    Closes a valve when water is left running in an empty room, or when someone may have
    collapsed. Opening it again is left to you.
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
    valves:
      name: Valves, or switches that stop the water when off
      selector:
        entity:
          multiple: true
          filter:
            domain: [valve, switch]
mode: queued
variables:
  valves: !input valves
triggers:
  - trigger: earshot.notice
    target:
      device_id: !input rooms
    options:
      kind: [water_running]
  - trigger: earshot.alert
    target:
      device_id: !input rooms
    options:
      kind: [water_running, call, fall, distress, no_movement]
actions:
  - repeat:
      for_each: "{{ valves }}"
      sequence:
        - action: "{{ 'valve.close_valve' if repeat.item.startswith('valve.') else 'switch.turn_off' }}"
          continue_on_error: true
          target:
            entity_id: "{{ repeat.item }}"
