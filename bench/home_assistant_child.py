"""Home Assistant with its MQTT integration and no front end, under its own Python: FOLDER BROKER_PORT HTTP_PORT.

For each line `[[domain, service], data]` on standard input it calls that service, if any, and prints all states.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, const, core, loader
from homeassistant.components.network import util
from homeassistant.setup import async_setup_component


async def start(folder, broker_port, http_port):
    Path(folder, "configuration.yaml").write_text("{}")
    util.async_get_source_ip = lambda target_ip: "127.0.0.1"  # It would look for a route to the internet.
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    configuration = {"http": {"server_host": ["127.0.0.1"], "server_port": int(http_port)}}
    for name in ("homeassistant", "http"):
        assert await async_setup_component(hass, name, configuration), name
    assert hass.http.server_host == ["127.0.0.1"]
    await hass.async_start()
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="mosquitto",
        data={"broker": "127.0.0.1", "port": int(broker_port), "protocol": "5"},
        options={},
        source="user",
        version=1,
        minor_version=1,
        unique_id=None,
        discovery_keys={},
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    return hass


async def main():
    logging.basicConfig(format="    Home Assistant logs: %(name)s: %(message)s")
    hass = await start(*sys.argv[1:])
    print(json.dumps(const.__version__), flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        service, data = json.loads(line)
        if service:
            await hass.services.async_call(*service, data, blocking=True)
        states = {state.entity_id: {"state": state.state, **state.attributes} for state in hass.states.async_all()}
        print(json.dumps(states, default=str), flush=True)
    await hass.async_stop()


asyncio.run(main())
