packages:
  - packages/*

# Several newest releases of our dependencies need Node 22.
engineStrict: true
# Any script works in a fresh clone: pnpm installs, and so builds, before it runs one.
verifyDepsBeforeRun: install
# These ship working binaries or JavaScript fallbacks; their install scripts are not needed.
ignoredBuiltDependencies:
  - cpu-features
  - esbuild
  - protobufjs
  - sharp
  - ssh2
