# Our own account. Home Assistant grades only the integrations that it ships.
rules:
  # Bronze
  action-setup: done
  appropriate-polling:
    status: exempt
    comment: Audio and readings are pushed.
  brands: done
  common-modules: done
  config-flow: done
  config-flow-test-coverage: done
  dependency-transparency: done
  docs-actions: done
  docs-conditions:
    status: exempt
    comment: It has no conditions.
  docs-high-level-description: done
  docs-installation-instructions: done
  docs-removal-instructions: done
  docs-triggers: done
  entity-event-setup: done
  entity-unique-id: done
  has-entity-name: done
  runtime-data: done
  test-before-configure: done
  test-before-setup:
    status: exempt
    comment: A room must run while its microphone is down, so that it can tell a carer.
  unique-config-entry: done

  # Silver
  action-exceptions: done
  config-entry-unloading: done
  docs-configuration-parameters: done
  docs-installation-parameters: done
  entity-unavailable: done
  integration-owner:
    status: todo
    comment: The manifest names no code owner until the repository has a public home.
  log-when-unavailable: done
  parallel-updates: done
  reauthentication-flow:
    status: exempt
    comment: >-
      Logins belong to rooms, and subentries cannot reauthenticate. A refused one becomes a
      Repairs item that leads to the room's own form.
  test-coverage:
    status: done
    comment: 98% of the lines outside core/, from tests/integration alone.

  # Gold
  devices: done
  diagnostics: done
  discovery: done
  discovery-update-info:
    status: done
    comment: A discovered room follows the address that the ESPHome integration has for its device.
  docs-data-update: done
  docs-examples: done
  docs-known-limitations: done
  docs-supported-devices: done
  docs-supported-functions: done
  docs-troubleshooting: done
  docs-use-cases: done
  dynamic-devices:
    status: exempt
    comment: A room is added by a person.
  entity-category: done
  entity-device-class: done
  entity-disabled-by-default:
    status: exempt
    comment: Each serves a carer or an automation, and the busy ones are rationed instead.
  entity-translations: done
  exception-translations: done
  icon-translations: done
  reconfiguration-flow: done
  repair-issues: done
  stale-devices: done

  # Platinum
  async-dependency:
    status: exempt
    comment: Decoding and the model are work for a thread. None of it runs on the loop.
  inject-websession: done
  strict-typing: done
