// Medplum's CDS Hooks client: discovers the services, fills their prefetch, and prints each response.
import { MedplumClient, buildCdsRequest } from '@medplum/core';

const [serviceUrl, ehrUrl, patientId, draftOrders] = process.argv.slice(2);
const service = new MedplumClient({ baseUrl: serviceUrl, fetch });
const ehr = new MedplumClient({ baseUrl: ehrUrl, fetch });
const user = { resourceType: 'Practitioner', id: 'u1' };
const drafts = JSON.parse(draftOrders);
const selections = drafts.entry.map(({ resource }) => `${resource.resourceType}/${resource.id}`);

const responses = {};
for (const offered of (await service.getCdsServices()).services) {
  const context = { userId: 'Practitioner/u1', patientId, draftOrders: drafts, selections };
  responses[offered.hook] = await service.callCdsService(offered.id, await buildCdsRequest(ehr, user, offered, context));
}
console.log(JSON.stringify(responses));
