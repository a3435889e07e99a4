import fc from "fast-check";

// Properties run on a fixed seed, so that a red run can be repeated. SEED=n tries another.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });
