/**
 * The two loops that touch every pixel, in WebAssembly: in JavaScript they take several times as long as OpenCV's.
 * Arguments are byte addresses in the module's memory, unless they are weights.
 */
import compile from "watr/compile";

/**
 * One source row's share of an output pixel, with a lane for each channel. The eight bytes at $left hold the left pixel
 * and its right neighbour; the shuffle pairs them by channel for the dot product. Low bits go where OpenCV drops them.
 */
const share = (row: string) => `
  (local.set $pair (v128.load8x8_u (i32.add (local.get $${row}) (local.get $left))))
  (i32x4.dot_i16x8_s
    (i8x16.shuffle 0 1 6 7  2 3 8 9  4 5 10 11  0 0 0 0 (local.get $pair) (local.get $pair))
    (local.get $weights))
  (i32x4.shr_s (i32.const 4))
  (i32x4.mul (i32x4.splat (local.get $${row}Weight)))
  (i32x4.shr_s (i32.const 16))`;

const source = () => `(module
  (memory (import "host" "memory") 0)

  ;; A tap is 8 bytes: the offset of the left pixel in its row (32 bits), then the two column weights (16 bits each).
  (func (export "blendRow")
    (param $tap i32) (param $tapsEnd i32) (param $out i32)
    (param $above i32) (param $aboveWeight i32) (param $below i32) (param $belowWeight i32)
    (local $left i32) (local $weights v128) (local $pair v128) (local $pixel v128)
    (loop $next
      (local.set $left (i32.load (local.get $tap)))
      (local.set $weights (v128.load32_splat offset=4 (local.get $tap)))
      ${share("above")}
      ${share("below")}
      (i32x4.add)
      (i32x4.add (v128.const i32x4 2 2 2 2))
      (local.set $pixel (i32x4.shr_s (i32.const 2)))
      ;; Four bytes are stored, and the next pixel overwrites the last of them.
      (v128.store32_lane 0 (local.get $out)
        (i8x16.shuffle 0 4 8 0  0 0 0 0  0 0 0 0  0 0 0 0 (local.get $pixel) (local.get $pixel)))
      (local.set $out (i32.add (local.get $out) (i32.const 3)))
      (br_if $next (i32.lt_u (local.tee $tap (i32.add (local.get $tap) (i32.const 8))) (local.get $tapsEnd)))))

  ;; Writes the float32 that a table of 256 holds for every third byte.
  (func (export "lookUpPlane") (param $table i32) (param $byte i32) (param $out i32) (param $outEnd i32)
    (loop $next
      (f32.store (local.get $out)
        (f32.load (i32.add (local.get $table) (i32.shl (i32.load8_u (local.get $byte)) (i32.const 2)))))
      (local.set $byte (i32.add (local.get $byte) (i32.const 3)))
      (br_if $next (i32.lt_u (local.tee $out (i32.add (local.get $out) (i32.const 4))) (local.get $outEnd))))))`;

const PAGE_BYTES = 65536;

/** blendRow reads eight bytes for a pixel and writes four, so it passes the end of a row by up to this much. */
const SLACK_BYTES = 5;

let loaded: { memory: WebAssembly.Memory; exports: WebAssembly.Exports } | undefined;

function load() {
  const memory = new WebAssembly.Memory({ initial: 0 });
  const module = new WebAssembly.Module(new Uint8Array(compile(source())));
  return { memory, exports: new WebAssembly.Instance(module, { host: { memory } }).exports };
}

/** A kernel, and at least `byteLength` bytes of its memory, which are the caller's until the next call of this. */
export function kernel(
  name: "blendRow" | "lookUpPlane",
  byteLength: number,
): { run: (...args: number[]) => void; memory: Uint8Array } {
  loaded ??= load();
  const { memory, exports } = loaded;
  const missing = byteLength + SLACK_BYTES - memory.buffer.byteLength;
  if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
  const run = exports[name];
  if (typeof run !== "function") throw new Error(`Cannot find the kernel "${name}"`);
  return { run: (...args) => run(...args), memory: new Uint8Array(memory.buffer) };
}
