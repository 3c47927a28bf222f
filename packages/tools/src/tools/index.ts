import type { Tool } from '../tool.ts';
import { applyChanges, applyOperations, planChanges } from './editing.ts';
import { readFile, search, select, snapshot } from './reading.ts';
import { connect, create, disconnect, endRoom, handoff, status } from './rooms.ts';
import { runtimeClients, runtimeControl, runtimeInspect, runtimeJob, runtimeRequest, runtimeStart } from './running.ts';

export const TOOLS: readonly Tool[] = [
  create,
  connect,
  status,
  snapshot,
  readFile,
  search,
  applyChanges,
  select,
  planChanges,
  applyOperations,
  handoff,
  disconnect,
  endRoom,
  runtimeClients,
  runtimeRequest,
  runtimeStart,
  runtimeInspect,
  runtimeControl,
  runtimeJob,
];
