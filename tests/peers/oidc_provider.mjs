// A certified OpenID provider on loopback. Any password will do, and `west-nurse` is in the group `west`.
import Provider from 'oidc-provider';

const [port, redirect] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: 'cds', client_secret: 's3cret', redirect_uris: [redirect] }],
  claims: { openid: ['sub'], profile: ['groups'] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, groups: [sub.split('-')[0]] }) }),
});
provider.listen(Number(port), '127.0.0.1');
