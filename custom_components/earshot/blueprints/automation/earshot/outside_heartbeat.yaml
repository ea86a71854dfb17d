blueprint:
  name: "Earshot: outside heartbeat"
  description: >-
    Runs your action every five minutes while every room is being watched, so that a monitor
    outside the home can raise the alarm when it stops. To call a web address, Earshot's own
    Heartbeat setting is simpler.
  domain: automation
  homeassistant:
    min_version: 2026.10.0
  input:
    watching:
      name: Earshot's Watching sensor
      default: binary_sensor.earshot_watching
      selector:
        entity:
          filter:
            integration: earshot
            device_class: running
    beat:
      name: Heartbeat
      description: Such as publishing to MQTT, or a RESTful command.
      selector:
        action:
triggers:
  - trigger: time_pattern
    minutes: /5
conditions:
  - condition: state
    entity_id: !input watching
    state: "on"
actions: !input beat
