blueprint:
  name: "Earshot: morning summary"
  description: >-
    Sends a few sentences each morning: whether Earshot can hear, when the person was last heard,
    and last night's visits.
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
    recipients:
      name: Send to
      selector:
        entity:
          multiple: true
          filter:
            domain: notify
    at:
      name: At
      default: "09:00:00"
      selector:
        time:
triggers:
  - trigger: time
    at: !input at
actions:
  - action: earshot.summary
    data:
      device_id: !input rooms
    response_variable: summary
  - action: notify.send_message
    target:
      entity_id: !input recipients
    data:
      message: "{{ summary.message }}"
