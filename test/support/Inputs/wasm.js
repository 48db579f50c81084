// Runs a WebAssembly module that was linked with driver.c.
const fs = require("fs");

const calls = [fs.readSync, fs.writeSync, process.exit];
const systemCall = (number, first, address, size) =>
  calls[number](first, new Uint8Array(program.memory.buffer, address, size), 0, size);
const code = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
const program = new WebAssembly.Instance(code, { env: { systemCall } }).exports;
program._start();
