import type { ClientCapabilities, InitializeParams } from 'vscode-languageserver-protocol';
import type { Installation } from './installation.ts';
import { PROJECT } from './uris.ts';

/** Files by which a project would set rust-analyzer's options, commands among them. */
export const OWN_SETTINGS = /(^|\/)(\.?rust-analyzer\.toml|\.?rust-project\.json)$/i;

const CAPABILITIES: ClientCapabilities = {
  workspace: {
    // Then it watches nothing itself.
    didChangeWatchedFiles: { dynamicRegistration: true },
    workspaceEdit: { documentChanges: true, resourceOperations: ['create', 'rename'] },
  },
  textDocument: {
    completion: {
      completionItem: {
        snippetSupport: true,
        labelDetailsSupport: true,
        // What can be resolved later is left out of a reply, which makes it far quicker.
        resolveSupport: { properties: ['additionalTextEdits', 'documentation', 'detail'] },
      },
    },
    hover: { contentFormat: ['markdown'] },
    signatureHelp: { signatureInformation: { parameterInformation: { labelOffsetSupport: true } } },
    codeAction: { codeActionLiteralSupport: { codeActionKind: { valueSet: [] } } },
    diagnostic: {},
  },
  experimental: { serverStatusNotification: true },
};

export function initialization({ library }: Installation): InitializeParams {
  return {
    processId: null,
    rootUri: `file://${PROJECT}`,
    capabilities: CAPABILITIES,
    initializationOptions: {
      linkedProjects: [`${PROJECT}/Cargo.toml`],
      cargo: { sysrootSrc: library.inside },
      // Jobs run Cargo, each under a grant.
      checkOnSave: false,
      files: { watcher: 'client' },
      completion: { callable: { snippets: 'add_parentheses' }, postfix: { enable: false } },
      hover: { links: { enable: false }, memoryLayout: { enable: false }, dropGlue: { enable: false } },
      signatureInfo: { documentation: { enable: false } },
    },
  };
}
