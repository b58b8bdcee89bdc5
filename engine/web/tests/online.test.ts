import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { test } from "node:test";
import { browse, exported, folderWith, given, heard, serve, started, until } from "./harness";

const game = (relay: string) => `Game { title "Tug"; start a; online_players 2; relay "${relay}" }
Action pull { key space }
Action join { key j }
Scene a {
    field pulls list<int> { default 0 0 }
    on press action=join "join_online('tug')"
    on start "print('players {game.online_seats.len()}')"
    on tick "for player in 1..3 { if pull.of(player).pressed { pulls[player - 1] += 1; print('{pulls[0]} to {pulls[1]}') } }"
    on player_joined "print('back {player}')"
    every 1 "print('in step')"
    every 0.2 "spawn(Crate, position: vec3(random(), 3, random()))"
    Camera { position 0 2 9 }
    Entity { position 0 -1 0; scale 9 1 9; Collider }
}
class Crate extends=Entity { Model; Collider; Body; after 2 "despawn()" }`;

test("a desktop and a browser play one match, and the browser comes back after a drop", async (t) => {
  const start = (...flags: string[]) => {
    const child = spawn(given("LINDWURM"), flags);
    t.after(() => child.kill());
    return child;
  };
  const relay = String(await once(start("relay", "--listen", "127.0.0.1:0").stderr, "data"))
    .trim()
    .replace("listening on ", "");
  const sockets: Socket[] = [];
  const proxy = createServer((near) => {
    const far = connect(Number(relay.split(":")[1]), "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());

  const folder = folderWith(t, { "game.kdl": game(`127.0.0.1:${(proxy.address() as AddressInfo).port}`) });
  const desktop = start("run", folder, "--headless", "--console", "--relay", relay, "--room", "tug");
  let log = "";
  desktop.stderr.on("data", (text) => {
    log += text;
  });
  const tab = await (await browse(t, "webgl2"))();
  await started(tab, await serve(t, exported(t, folder)));
  await tab.page.keyboard.press("j");
  await heard(tab, "players 2");
  await tab.page.keyboard.press("Space");
  await heard(tab, "0 to 1");
  desktop.stdin.write("press pull\n");
  await heard(tab, "1 to 1");

  for (const socket of sockets) socket.destroy();
  await heard(tab, "back 2");
  await tab.page.keyboard.press("Space");
  await heard(tab, "1 to 2");
  // Hashes are compared once a second.
  tab.said.length = 0;
  await until(
    () => "three more seconds have been played",
    () => tab.said.filter((line) => line === "in step").length > 3,
  );
  assert.match(log, /1 to 2/);
  assert.doesNotMatch(log + tab.said.join(), /otherwise|uncaught|panick/);
});
