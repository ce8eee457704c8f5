// Drawn from the Go types by make docs.

interface Backend {
  object: number;
  share?: string;
  note?: string;
}

interface Behaviour {
  open: boolean;
  access: string;
  facts: Fact[];
  admitted?: number[];
}

interface Cause {
  finding: number;
  effects?: number[];
  leads?: boolean;
  changes?: number[];
}

interface Change {
  action: string;
  entity: string;
  name: string;
  objects: string[];
  rejected?: boolean;
  content?: Record<string, any | undefined>;
  edits?: Edit[];
}

interface Consumer {
  name: string;
  customID?: string;
  from: number[];
  credentials?: KongCredential[];
  groups?: string[];
}

interface Data {
  verdict: Verdict;
  headline: string;
  refusal?: string;
  health?: Health;
  setup: Fact[];
  made: string;
  unread: Unread[];
  anonymous?: boolean;
  events?: KongEvent[];
  findings: Finding[];
  causes: Cause[];
  leadTitle: string;
  meanings: Record<string, string | undefined>;
  findingsOn: Record<number, number[] | undefined>;
  marks: Record<number, number | undefined>;
  diff?: Diff;
  noDiff?: string;
  routes: Route[];
  unrouted: Unrouted[];
  behaviours: Behaviour[];
  services: Service[];
  serviceFacts: Fact[][];
  targets: string[][];
  plugins: KongPlugin[];
  settings: Record<string, any | undefined>[];
  consumers: Consumer[];
  others: Other[];
  replaced: Replaced[];
  reasons: string[];
  absent: string[];
  standingOf: number[];
  standings: string[];
}

interface Diff {
  source: string;
  trust: string;
  notes?: string[];
  totals: string;
  changes: Change[];
  endpoints: Change[];
  secretsMoved?: string[];
  findings?: Finding[];
  trafficTotals?: string;
  traffic: Shift[];
}

interface Edit {
  field: string;
  old?: any;
  new?: any;
  hidden?: boolean;
}

interface Fact {
  label: string;
  text: string;
  notable?: boolean;
}

interface Fate {
  text: string;
  objects: string[];
}

interface Finding {
  code: string;
  severity: string;
  message: string;
  more?: string[];
  hint?: string;
  objects: string[];
  field?: string;
  file?: string;
  line?: number;
  missing?: string;
  awaits?: string;
}

interface Health {
  controllers: Replica[];
  gateways: Replica[];
}

interface Kind {
  kind: string;
  apiVersion: string;
  items: any[];
}

interface KongCredential {
  type: string;
  secret: number;
}

interface KongEvent {
  object: string;
  reason: string;
  message: string;
  count: number;
  lastSeen?: string;
  past?: boolean;
}

interface KongPlugin {
  name: string;
  on: string;
  from: number[];
  consumer?: string;
  scope?: Scope;
  idle?: string;
  settings: number;
}

interface Objects {
  kinds: Kind[];
  namesOf: number[][];
}

interface Other {
  name: string;
  from: number[];
}

interface Replaced {
  object: number;
  fields: Replacement[];
}

interface Replacement {
  field: string;
  why: number;
}

interface Replica {
  name: string;
  condition: string;
  state: string;
}

interface Route {
  name: string;
  from: number[];
  mark?: number;
  standing?: string;
  unchanged?: boolean;
  stream?: boolean;
  hosts?: string[];
  paths?: string[];
  methods?: string[];
  snis?: string[];
  ports?: string[];
  values?: ValueMatch[];
  expression?: string;
  priority?: string;
  plugins?: number[];
  idle?: Record<number, string | undefined>;
  certificates?: number[];
  behaviour: number;
  service: number;
}

interface Scope {
  route?: string;
  service?: string;
}

interface Service {
  name: string;
  from: number[];
  protocol: string;
  backends?: Backend[];
  facts: number;
  targets: number;
  targetsUnknown?: boolean;
}

interface Shift {
  request: string;
  url: string;
  before: Fate;
  after: Fate;
}

interface Unread {
  what: string;
  why: string;
  kind?: string;
  namespace?: string;
}

interface Unrouted {
  object: number;
  mark?: number;
}

interface ValueMatch {
  name: string;
  values: string[];
  redacted?: boolean;
}

interface Verdict {
  outcome: string;
  totals: string;
  meaning: string;
  routes: number;
  unread?: string[];
  elsewhere?: string[];
  leftOut?: string[];
  doubts?: string[];
  basis: string;
}
