import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { gzipSync } from "node:zlib";
import { browse, colorInTheMiddle, exported, folderWith, heard, serve, started, until } from "./harness";

const GAME = `Game { title "Probe"; start a; field best int persist=#true }
Action jump { key space; button south }
Action keep { key s }
Action back { key r }
Action look { key l }
Action name { key n }
Action leave { key q }
Axis walk { positive d; stick left_x }
Material paint { shading unlit; diffuse_color 1 0.5 0 }
Sound beep { notes 440; seconds 2 }
Scene a {
    field jumps int
    field shape float
    on start "print('best {game.best} saves {game.saves.len()}')"
    on press action=jump "jumps += 1; game.best += 1; beep.play(); print('jump {jumps} walk {walk.value}')"
    on press action=keep "save('Slot 1'); print('saved')"
    on press action=back "restore('slot 1')"
    on restored "print('restored {jumps}')"
    on press action=look "game.capture_pointer = true"
    on press action=name "form.visible = true"
    on press action=leave "quit()"
    on tick """
        if game.aspect != shape { shape = game.aspect; print('aspect {shape:.1} touch {game.touch}') }
        if game.capture_pointer and game.pointer_motion.x > 0 { print('looked') }
        """
    Camera { position 0 0 3 }
    DirectionalLight { shadows #true }
    Entity { Model { material paint }; on click "print('clicked')" }
    Entity { position 0 -2 0; Model }
    TouchStick { x_axis walk }
    TouchButton { action jump }
    Panel form { visible #false; TextInput who { on change "print('typed {text}')" } }
}`;

function probe(t: TestContext): Promise<string> {
  return serve(t, exported(t, folderWith(t, { "game.kdl": GAME })));
}

for (const graphics of ["webgl2", "webgpu"] as const) {
  test(`an export draws with ${graphics}, takes keys, and keeps saves and settings past its tab`, async (t) => {
    const [url, open] = [await probe(t), await browse(t, graphics)];
    const tab = await open();
    await started(tab, url);
    assert.ok(await tab.page.evaluate((kind) => !!document.querySelector("canvas")?.getContext(kind), graphics));
    await until(
      () => "the cube is orange",
      async () =>
        (await colorInTheMiddle(tab.page)).every((lane, at) => Math.abs(lane - ([255, 128, 0][at] ?? 0)) < 12),
    );

    await tab.page.keyboard.down("d");
    await tab.page.keyboard.press("Space");
    await heard(tab, "jump 1 walk 1");
    await tab.page.keyboard.press("s");
    await heard(tab, "saved");
    await tab.page.mouse.click(240, 135);
    await heard(tab, "clicked");
    await tab.page.setViewportSize({ width: 200, height: 400 });
    await heard(tab, "aspect 0.5 touch false");
    await tab.page.keyboard.press("Space");
    await heard(tab, "jump 2 walk 1");
    assert.deepEqual(
      tab.said.filter((line) => /uncaught|panick|GPU refuse/.test(line)),
      [],
    );
    await tab.page.close({ runBeforeUnload: true });

    const again = await open();
    await started(again, url);
    await heard(again, "best 2 saves 1");
    await again.page.keyboard.press("r");
    await heard(again, "restored 1");
    await again.page.keyboard.press("q");
    await again.page.getByText("The game has ended.").waitFor();
  });
}

for (const graphics of ["webgl2", "webgpu"] as const) {
  test(`a pass reads depth and a lone parameter with ${graphics}`, async (t) => {
    const files = {
      "game.kdl": `Game { start a }
        Scene a { Camera { position 0 0 3 }; Entity { Model }; Ruler }
        class Ruler extends=PostEffects { field metres float default=2.5 }
        RenderTarget distances { format depth }
        ScenePass scene_pass { depth distances }
        ScreenPass measure { program "measure.wgsl"; reads scene_color distances; writes scene_color }`,
      "measure.wgsl": `#include "builtin/shaders/screen.wgsl"
        var<uniform> metres: f32;
        @fragment fn fragment(pixel: Pixel) -> @location(0) vec4f {
          return vec4f(0.0, f32(abs(read_depth(texture1, pixel.uv) - metres) < 0.01), 0.0, read(texture0, pixel.uv).a);
        }`,
    };
    const tab = await (await browse(t, graphics))();
    await started(tab, await serve(t, exported(t, folderWith(t, files))));
    await until(
      () => `the cube is green: ${tab.said}`,
      async () => ((await colorInTheMiddle(tab.page))[1] ?? 0) > 200,
    );
  });
}

test("sound begins with the first gesture; the pointer is locked; input methods type; a lost context comes back", async (t) => {
  const tab = await (await browse(t, "webgl2"))();
  await tab.page.addInitScript(`{
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (...all) {
      console.log("sound is asked for");
      window.loud ||= this.context.state === "running" && this.buffer.getChannelData(0).some((sample) => sample > 0.05);
      start.apply(this, all);
    };
  }`);
  // Whatever Playwright evaluates in a page counts as a gesture, so this only listens.
  await tab.page.goto(await probe(t));
  await until(
    () => "it draws",
    () => tab.said.some((line) => line.startsWith("drawing")),
  );
  assert.ok(!tab.said.includes("sound is asked for"));
  await tab.page.keyboard.press("Space");
  await tab.page.waitForFunction("window.loud");

  await tab.page.evaluate(`(async () => {
    const control = document.querySelector("canvas").getContext("webgl2").getExtension("WEBGL_lose_context");
    control.loseContext();
    await new Promise((resolve) => setTimeout(resolve, 300));
    control.restoreContext();
  })()`);
  await until(
    () => `the cube is back: ${tab.said}`,
    async () => ((await colorInTheMiddle(tab.page))[0] ?? 0) > 240,
  );

  await tab.page.keyboard.press("l");
  await tab.page.waitForFunction("document.pointerLockElement");
  await tab.page.mouse.move(100, 100);
  await tab.page.mouse.move(150, 100);
  await heard(tab, "looked");

  await tab.page.keyboard.press("n");
  await tab.page.waitForFunction("document.activeElement.tagName === 'INPUT'");
  await tab.page.keyboard.type("a");
  await heard(tab, "typed a");
  const devtools = await tab.page.context().newCDPSession(tab.page);
  await devtools.send("Input.imeSetComposition", { text: "りゅう", selectionStart: 3, selectionEnd: 3 });
  await devtools.send("Input.insertText", { text: "竜" });
  await heard(tab, "typed a竜");
});

test("two fingers work a stick and a button, and a third clicks", async (t) => {
  const tab = await (
    await browse(t, "webgl2", { hasTouch: true, isMobile: true, viewport: { width: 640, height: 360 } })
  )();
  await started(tab, await probe(t));
  await heard(tab, "aspect 1.8 touch true");
  await tab.page.screenshot();
  const devtools = await tab.page.context().newCDPSession(tab.page);
  const touchPoints = [];
  for (const [x, y] of [
    [140, 280],
    [575, 295],
    [320, 180],
  ] as const) {
    touchPoints.push({ x, y, id: touchPoints.length });
    await devtools.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
  }
  await heard(tab, "clicked");
  await until(
    () => `it jumps with the stick far over: ${tab.said}`,
    () => tab.said.some((line) => /^jump 1 walk (1|0\.9)/.test(line)),
  );
});

test("a gamepad presses and steers", async (t) => {
  const tab = await (await browse(t, "webgl2"))();
  await tab.page.addInitScript(`{
    const buttons = Array.from({ length: 17 }, () => ({ pressed: false, touched: false, value: 0 }));
    window.pad = { id: "mock", index: 0, connected: true, mapping: "standard", axes: [0, 0, 0, 0], buttons };
    navigator.getGamepads = () => [window.pad];
  }`);
  await started(tab, await probe(t));
  await tab.page.evaluate("pad.axes[0] = 1");
  await tab.page.screenshot();
  await tab.page.evaluate("Object.assign(pad.buttons[0], { pressed: true, value: 1 })");
  await heard(tab, "jump 1 walk 1");
});

test("a card is dragged with the mouse, and a screen reader sees and presses a button", async (t) => {
  const game = `Game { start table }; class Card extends=Record; Card ace
    Scene table {
        Column card { anchor left; size 200 200; tone control; payload ace; on drag_start "print('lifted')" }
        Column pile { anchor right; size 200 200; on drag_drop payload=Card "print('dropped {payload == ace}')" }
        Button { anchor top; text "<b>Pass"; on click "print('passed')" }
    }`;
  const tab = await (await browse(t, "webgl2"))();
  await started(tab, await serve(t, exported(t, folderWith(t, { "game.kdl": game }))));
  await tab.page.mouse.move(30, 135);
  await tab.page.mouse.down();
  await tab.page.mouse.move(450, 135, { steps: 5 });
  await heard(tab, "lifted");
  await tab.page.mouse.up();
  await heard(tab, "dropped true");

  await tab.page.getByRole("button", { name: "aloud" }).dispatchEvent("click");
  await tab.page.locator('canvas [role="button"][aria-label="<b>Pass"]').dispatchEvent("click");
  await heard(tab, "passed");
});

test("a file that is missing is named on the page", async (t) => {
  const site = exported(t, "../../content/starter");
  rmSync(join(site, "game.pack"));
  const { page } = await (await browse(t, "webgl2"))();
  await page.goto(await serve(t, site));
  assert.match(await page.getByRole("alert").innerText(), /game\.pack cannot be loaded \(404\)/);
});

test("the starter is at most 20 MB of wasm, and 8.4 MB gzipped in all", (t) => {
  const site = exported(t, "../../content/starter");
  const gzipped = readdirSync(site).reduce((sum, file) => sum + gzipSync(readFileSync(join(site, file))).length, 0);
  assert.ok(readFileSync(join(site, "player.wasm")).length <= 20e6 && gzipped <= 8.4e6, `${gzipped}`);
});

test("an export lists the licences of its crates, its font and its scripts", (t) => {
  const list = readFileSync(join(exported(t, "../../content/starter"), "player-licences.txt"), "utf8");
  for (const part of ["- wgpu ", "Bitstream Vera", "- idb-keyval\n"]) assert.ok(list.includes(part), part);
});
