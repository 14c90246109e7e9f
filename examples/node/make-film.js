// Makes a film on a server and downloads it: node make-film.js PROTO_FOLDER LIBRARY SCRIPT OUTPUT
// It reads PLOTREEL_SERVER, PLOTREEL_TOKEN and PLOTREEL_TLS_CA.
import { randomUUID } from "node:crypto";
import { createWriteStream, readFileSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const [protos, library, script, output] = process.argv.slice(2);
const { PLOTREEL_SERVER, PLOTREEL_TOKEN, PLOTREEL_TLS_CA } = process.env;
const files = ["plotreel/v1/orchestrator.proto", "plotreel/v1/files.proto"];
const api = grpc.loadPackageDefinition(loader.loadSync(files, { includeDirs: [protos], enums: String })).plotreel.v1;

const token = new grpc.Metadata();
token.set("authorization", `Bearer ${PLOTREEL_TOKEN}`);
const tls = grpc.credentials.createSsl(readFileSync(PLOTREEL_TLS_CA));
const connect = (Service) => new Service(PLOTREEL_SERVER, tls, { "grpc.ssl_target_name_override": "plotreel" });

const orchestrator = connect(api.OrchestratorService);
const submit = promisify(orchestrator.submitJob.bind(orchestrator));
let { job } = await submit({ requestId: randomUUID(), make: { library, script } }, token);
for await (const update of orchestrator.watchJob({ id: job.id }, token)) job = update.job;
if (job.state !== "JOB_STATE_SUCCEEDED") throw new Error(job.error.message);

const parts = connect(api.FilesService).download({ uri: job.result.film.uri }, token);
await pipeline(parts.map((part) => part.data), createWriteStream(output, { flags: "wx" }));
console.log(`${output}: ${job.result.film.durationSeconds} s`);
