// Loaded with --require, so that no test asks a real name server.
const dns = require('node:dns');

dns.lookup = (hostname, options, callback) => {
  if (hostname === 'slow.test') {
    // As a real lookup does, this holds the process open.
    setTimeout(() => {}, 200_000);
  } else if (['relay.test', 'other.test'].includes(hostname)) {
    setImmediate(callback, null, ...(options.all ? [[{ address: '127.0.0.1', family: 4 }]] : ['127.0.0.1', 4]));
  } else setImmediate(callback, Object.assign(new Error('not found'), { code: 'ENOTFOUND' }));
};
