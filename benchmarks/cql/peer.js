// Runs preop.cql on hook requests: node peer.js VALUE_SETS_JSON AS_OF. Each line read names a file with a request
// on each line. Each line written holds their answers, and the CPU seconds that went from their bytes to those.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { SystemModelInfoProvider } from "@cqframework/cql/cql";
import * as translator from "@cqframework/cql/cql-to-elm";
import { PatientSource } from "cql-exec-fhir";
import cql from "cql-execution";

const beside = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

function compile() {
  const models = new translator.ModelManager();
  const source = (name) =>
    name === "FHIR"
      ? translator.stringAsSource(beside("node_modules/cql-exec-fhir/lib/modelInfos/fhir-modelinfo-4.0.1.xml"))
      : null;
  models.modelInfoLoader.registerModelInfoProvider(new SystemModelInfoProvider());
  models.modelInfoLoader.registerModelInfoProvider(translator.createModelInfoProvider(source));
  const units = translator.createUcumService(null, () => null, null, null); // the only unit is days
  const libraries = new translator.LibraryManager(models, undefined, undefined, units);
  const elm = JSON.parse(translator.CqlTranslator.fromText(beside("preop.cql"), libraries).toJson());
  const errors = elm.library.annotation.filter((note) => note.errorSeverity === "error");
  if (errors.length) throw new Error(errors.map((error) => `${error.startLine}: ${error.message}`).join("\n"));
  return new cql.Library(elm);
}

// The engine's own value sets are searched from end to end for every code.
class HashedValueSet extends cql.ValueSet {
  constructor(name, members) {
    super(name, "1");
    this.members = new Set(members);
  }

  hasMatch(given) {
    const codes = [given].flat().flatMap((one) => one?.codes ?? one ?? []);
    return codes.some((code) => this.members.has(`${code.system}|${code.code}`));
  }
}

const [valueSets, asOf] = process.argv.slice(2);
const sets = Object.entries(JSON.parse(readFileSync(valueSets)));
const byName = new Map(sets.map(([name, members]) => [name, new HashedValueSet(name, members)]));
const [library, patients] = [compile(), PatientSource.FHIRv401()];
const now = cql.DateTime.fromJSDate(new Date(asOf), 0);

async function answer(body) {
  const parts = Object.values(JSON.parse(body).prefetch);
  const entry = parts.flatMap((part) => (part.resourceType === "Bundle" ? (part.entry ?? []) : [{ resource: part }]));
  patients.reset();
  patients.loadBundles([{ resourceType: "Bundle", entry }]);
  const terminology = { findValueSet: (name) => byName.get(name) };
  const context = new cql.PatientContext(library, patients.currentPatient(), terminology, {}, now);
  return library.expressions.Answer.execute(context);
}

for await (const path of createInterface({ input: process.stdin })) {
  const bodies = readFileSync(path, "utf8").split("\n");
  const [answers, before] = [[], process.cpuUsage()];
  for (const body of bodies) answers.push(await answer(body));
  const { user, system } = process.cpuUsage(before);
  console.log(`=${JSON.stringify({ answers, seconds: (user + system) / 1e6 })}`); // the translator prints lines too
}
