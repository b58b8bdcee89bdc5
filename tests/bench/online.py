"""Online play: an hour of Elemental over a bad link, what going back costs, and a relay under load."""

import os
import random
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

from peers import BINARY, REPOSITORY, project, show

ROOMS, PLAYERS, SECONDS = 200, 4, 10
STILL = """Game { start yard; online_players 2 }
class Rock extends=Entity { Model }
class Bee extends=Entity { Model; on tick "position += vec3(random(-1, 1), 0, random(-1, 1)) * dt" }
class Ball extends=Entity { Model; Collider { shape sphere }; Body; every 0.5 "body.velocity = vec3(random(-3, 3), 4, random(-3, 3))" }
Scene yard {
    Entity { position 0 -1 0; scale 400 1 400; Collider }
    on start "for n in 0..10000 { spawn(if n % 500 == 0 { Ball } else if n % 50 == 0 { Bee } else { Rock }, position: vec3(n % 100, 0, n div 100)) }"
}
Test long { step 300 }"""


def an_hour_of_four_players():
    """Each changes a stick or a button about eight times a second."""
    chance, steps = random.Random(1), []
    for _ in range(60 * 60 * 60 // 6):
        for player in chance.sample(range(1, 5), 3):
            deed = chance.choice(
                [f"tilt {axis} {chance.uniform(-1, 1):.2f}" for axis in ("across", "along")] * 2
                + ["hold attack", "release attack", "press jump", "press power"]
            )
            steps.append(f"{deed} player={player}")
        steps.append("step 6")
    setup = 'scene isle\ndo "game.fighters = 4; game.goal = 99999; load(isle)"\nstep 2\ndo "for n in 1..5 { hand_over(n, true) }"\n'
    return "Test long {\n" + setup + "\n".join(steps) + "\n}"


def rehearsed(folder, *flags):
    done = subprocess.run(
        [BINARY, "test", folder, "--online", "--filter", "long", *flags], capture_output=True, text=True, check=False
    )
    found = re.search(r"long \(online: ([\d.]+) kB/s sent, ([\d.]+) received; 8 ticks again cost ([\d.]+)", done.stdout)
    if done.returncode or not found:
        sys.exit(done.stdout + done.stderr[:2000])
    return map(float, found.groups())


def client(port, room):
    link = socket.create_connection(("127.0.0.1", port))
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    link.sendall(
        b"GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    link.recv(4096)
    link.sendall(frame(bytes([0, 1, len(room)]) + room + bytes([2])))
    return link


def frame(message):
    return bytes([0x82, 0x80 | len(message), 0, 0, 0, 0]) + message


def load_a_relay():
    with subprocess.Popen([BINARY, "relay", "--listen", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True) as relay:
        try:
            port = int(relay.stderr.readline().rsplit(":", 1)[1])
            links = [client(port, b"%d" % (number // PLAYERS)) for number in range(ROOMS * PLAYERS)]
            time.sleep(0.5)
            for link in links:
                link.recv(4096)
                link.setblocking(False)

            def cpu():
                return int(Path(f"/proc/{relay.pid}/schedstat").read_text().split()[0]) / 1e9

            def drain(some):
                count = 0
                for link in some:
                    try:
                        count += len(link.recv(1 << 20))
                    except BlockingIOError:
                        pass
                return count

            said, received, began, before = frame(bytes([1, 12]) + os.urandom(12)), 0, time.perf_counter(), cpu()
            for tick in range(60 * SECONDS):
                time.sleep(max(0, began + tick / 60 - time.perf_counter()))
                for link in links:
                    link.send(said)
                received += drain(links[tick % 10 :: 10])
            took, used = time.perf_counter() - began, cpu() - before
            time.sleep(0.5)
            # A message comes back with two bytes of frame, its kind, its sender and its length.
            show(
                "online.relay_delivered_percent",
                100 * (received + drain(links)) / (17 * 60 * SECONDS * len(links) * PLAYERS),
            )
            show("online.relay_messages_a_second_from_each", 60 * SECONDS / took)
            show("online.relay_percent_of_a_core", 100 * used / took)
            show(
                "online.relay_mb",
                int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{relay.pid}/status").read_text())[1]) / 1024,
            )
        finally:
            relay.kill()


load_a_relay()
with project({"game.kdl": STILL}) as folder:
    show("online.still_world_8_ticks_again_in_ticks", list(rehearsed(folder))[2])
with project({"long.kdl": an_hour_of_four_players()}) as mod:
    for name, value in zip(
        ("sent_kb_a_second", "received_kb_a_second", "8_ticks_again_in_ticks"),
        rehearsed(REPOSITORY / "content/elemental", "--mod", mod),
    ):
        show(f"online.elemental_{name}", value)
