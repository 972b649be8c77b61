// Loaded before server-everything: stops the clock that it writes into its
// resources, and keeps its HTTP transport on loopback.
const { Server } = require("node:net");

Date.prototype.toLocaleTimeString = () => "noon";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, port, "127.0.0.1", ...rest);
};
