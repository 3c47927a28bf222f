import '../styles/agent.css';

export { AskAboutError, AskAboutSelection } from './ask.tsx';
export { Mentions } from './mentions.tsx';
export { AgentStates } from './states.tsx';
