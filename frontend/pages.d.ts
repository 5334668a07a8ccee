// For the type checker only. It cannot read the templates, so it cannot know which kind of element
// a script finds. Such an element may use the members of any kind, and a misspelt one is an error.

type NamedMembers<T> = T extends unknown ? keyof { [K in keyof T as string extends K ? never : K]: 0 } : never;
type AnyKind = HTMLElementTagNameMap[keyof HTMLElementTagNameMap];
type PageElement = HTMLElement & Record<Exclude<NamedMembers<AnyKind>, keyof HTMLElement>, any>;

/** An event on a page, or a `CustomEvent` of our own. */
type PageEvent<Name> = Omit<Name extends keyof WindowEventMap ? WindowEventMap[Name] : CustomEvent, "target"> & {
  target: PageElement;
};
type PageListener<Name> = (event: PageEvent<Name>) => unknown;

interface ParentNode {
  querySelector(selectors: string): PageElement;
  querySelectorAll(selectors: string): NodeListOf<PageElement>;
}
interface Element {
  closest(selectors: string): PageElement;
  setAttribute(name: string, value: number | boolean): void;
}
interface Document {
  getElementById(id: string): PageElement;
  addEventListener<Name extends string>(name: Name, listener: PageListener<Name>): void;
}
interface HTMLElement {
  addEventListener<Name extends string>(name: Name, listener: PageListener<Name>): void;
}
interface EventTarget {
  addEventListener<Name extends string>(name: Name, listener: PageListener<Name>): void;
}
declare function addEventListener<Name extends string>(name: Name, listener: PageListener<Name>): void;

/** The Element Timing API, which only Chromium has. */
interface PerformanceEntry {
  element?: Element;
  renderTime?: number;
}

// A settled promise may be destructured before its status is known.
interface PromiseFulfilledResult<T> {
  reason?: undefined;
}
interface PromiseRejectedResult {
  value?: undefined;
}

/** tus-js-client, which the import page loads from `vendor/`. */
declare const tus: any;
