export { Model, type ModelSettings } from './conversation/model.ts';
export { ModelClient } from './model/client.ts';
export { endpointOf } from './model/endpoint.ts';
export { ModelFailure } from './model/failure.ts';
export { RoomAgent } from './room/room-agent.ts';
