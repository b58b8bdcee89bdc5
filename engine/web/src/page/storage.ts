import { createStore, del, entries, set, type UseStore } from "idb-keyval";
import { reasonOf } from "../dom";

type Save = { bytes: Uint8Array; written: number };
type Browser = { key: string; saves: UseStore; warn: (text: string) => void };

/**
 * A game's slots and settings. Slots can be large, so they go into IndexedDB. Settings go into `localStorage`, which
 * can still be written while a tab closes. With no browser behind it, all ends with the page.
 */
export class Storage {
  private readonly saves = new Map<string, Save>();
  private readonly unsaved: string[] = [];
  private hasWarnedOfSettings = false;

  constructor(private readonly browser?: Browser) {}

  static async open(key: string, warn: (text: string) => void): Promise<Storage> {
    const saves = createStore(key, "saves");
    const storage = new Storage({ key, saves, warn });
    try {
      for (const [slot, save] of await entries<string, Save>(saves)) storage.saves.set(slot, save);
    } catch (error) {
      warn(`This browser does not let the game read its saves: ${reasonOf(error)}`);
    }
    return storage;
  }

  /** The newest first. */
  slots(): string[] {
    return [...this.saves].sort(([, a], [, b]) => b.written - a.written).map(([slot]) => slot);
  }

  readSlot(slot: string): Uint8Array | undefined {
    return this.saves.get(slot.toLowerCase())?.bytes;
  }

  /** With no bytes, the slot is emptied. */
  async writeSlot(slot: string, bytes: Uint8Array | undefined): Promise<void> {
    const key = slot.toLowerCase();
    const before = this.saves.get(key);
    const written = Math.max(Date.now(), ...Array.from(this.saves.values(), (save) => save.written + 1));
    const save = bytes && { bytes, written };
    this.keep(key, save);
    if (!this.browser) return;
    try {
      await (save ? set(key, save, this.browser.saves) : del(key, this.browser.saves));
    } catch (error) {
      if (this.saves.get(key) === save) this.keep(key, before);
      if (save) this.unsaved.push(slot);
      this.browser.warn(`The slot "${slot}" cannot be written: ${reasonOf(error)}`);
    }
  }

  private keep(key: string, save: Save | undefined): void {
    if (save) this.saves.set(key, save);
    else this.saves.delete(key);
  }

  takeUnsaved(): string[] {
    return this.unsaved.splice(0);
  }

  readSettings(): Uint8Array | undefined {
    const text = this.withSettings((key) => localStorage.getItem(key));
    return text ? Uint8Array.from(text, (letter) => letter.charCodeAt(0)) : undefined;
  }

  /** Says whether they are written. */
  writeSettings(bytes: Uint8Array): boolean {
    const write = (key: string): boolean => {
      localStorage.setItem(key, Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
      return true;
    };
    return this.withSettings(write) ?? !this.browser;
  }

  setSettingsAside(): void {
    this.withSettings((key) => {
      localStorage.setItem(`${key} damaged ${Date.now()}`, localStorage.getItem(key) ?? "");
      localStorage.removeItem(key);
    });
  }

  private withSettings<T>(work: (key: string) => T): T | undefined {
    try {
      return this.browser && work(this.browser.key);
    } catch (error) {
      if (!this.hasWarnedOfSettings)
        this.browser?.warn(`This browser does not keep the game's settings: ${reasonOf(error)}`);
      this.hasWarnedOfSettings = true;
      return undefined;
    }
  }
}
