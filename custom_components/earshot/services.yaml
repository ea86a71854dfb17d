acknowledge:
  fields:
    device_id: &rooms
      required: true
      selector:
        device:
          multiple: true
          filter:
            integration: earshot
    incident: &incidents
      selector:
        text:
          multiple: true
    contact:
      selector:
        text:
raise_alert:
  fields:
    device_id: *rooms
    reason:
      selector:
        text:
resolve:
  fields:
    device_id: *rooms
    incident: *incidents
    note:
      selector:
        text:
    false_alarm:
      selector:
        boolean:
    only_a_noise:
      selector:
        boolean:
drill:
  fields:
    device_id: *rooms
pause: &mode
  fields:
    device_id: *rooms
    duration:
      selector:
        duration:
          enable_day: true
visitors: *mode
away: *mode
trial: *mode
mark_incident:
  fields:
    device_id: &room
      required: true
      selector:
        device:
          filter:
            integration: earshot
    incident:
      selector:
        text:
    verdict:
      selector:
        select:
          translation_key: verdict
          options: [real, "false"]
    note:
      selector:
        text:
report_missed_fall:
  fields:
    device_id: *room
    time:
      required: true
      selector:
        datetime:
    note:
      selector:
        text:
ask_again:
  fields:
    device_id: *room
say:
  fields:
    device_id: *room
    message:
      required: true
      selector:
        text:
teach:
  fields:
    device_id: *room
    sound:
      required: true
      selector: &subjects
        select:
          translation_key: subject
          options: [shower, tap, flush, fan, door, nothing, call]
forget:
  fields:
    device_id: *rooms
    sound:
      selector: *subjects
forget_thuds:
  fields:
    device_id: *rooms
    thud:
      selector:
        number:
          min: 1
          mode: box
correct_activity:
  fields:
    device_id: *room
    activity:
      required: true
      selector:
        select:
          translation_key: activity
          options: [toilet, wash, shower, bath, night_visit]
    time:
      selector:
        datetime:
reset:
  fields:
    device_id: *rooms
summary:
  fields:
    device_id: *rooms
