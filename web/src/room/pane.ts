/** On a phone one pane shows at a time. */
export type Pane = 'files' | 'code' | 'output' | 'people';
