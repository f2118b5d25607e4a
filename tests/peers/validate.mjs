// Checks the resources on standard input with two validators, and prints their complaints.
import { text } from 'node:stream/consumers';
import { indexStructureDefinitionBundle, validateResource } from '@medplum/core';
import { readJson } from '@medplum/definitions';
import fhir from 'fhir';

indexStructureDefinitionBundle(readJson('fhir/r4/profiles-types.json'));
indexStructureDefinitionBundle(readJson('fhir/r4/profiles-resources.json'));

const complaints = { medplum: [], fhir: [] };
for (const resource of JSON.parse(await text(process.stdin))) {
  try {
    validateResource(resource);
  } catch (error) {
    complaints.medplum.push(error.message);
  }
  const { messages } = new fhir.Fhir().validate(resource, { errorOnUnexpected: true });
  complaints.fhir.push(...messages.filter(({ severity }) => ['error', 'fatal'].includes(severity)));
}
console.log(JSON.stringify(complaints));
