alert:
  target: &rooms
    entity:
      integration: earshot
      domain: event
  fields: &alerts
    kind:
      selector:
        select:
          multiple: true
          translation_key: kind
          options: [call, fall, distress, no_movement, long_stay, alarm_sounding, no_visit, water_running, cannot_hear, drill]
acknowledged:
  target: *rooms
  fields: *alerts
notice:
  target: *rooms
  fields:
    kind:
      selector:
        select:
          multiple: true
          translation_key: kind
          options: [water_running, cold_room, stale_air, damp, routine_change, cannot_hear, fall, distress, no_movement, long_stay, no_visit, trial_over]
resolved:
  target: *rooms
  fields:
    kind:
      selector:
        select:
          multiple: true
          translation_key: kind
          options: [call, fall, distress, no_movement, long_stay, alarm_sounding, no_visit, water_running, cold_room, stale_air, damp, routine_change, cannot_hear, trial_over, drill]
visit_started:
  target: *rooms
visit_ended:
  target: *rooms
  fields:
    activity:
      selector:
        select:
          multiple: true
          translation_key: activity
          options: [toilet, wash, shower, bath, night_visit]
