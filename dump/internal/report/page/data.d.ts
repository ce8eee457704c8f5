// Drawn from the Go types by make docs.

interface Backend {
  object: number;
  share?: string;
  note?: string;
}

interface Behaviour {
  open: boolean;
  isUnsure?: boolean;
  access?: string[];
  facts: Fact[];
  who?: string[];
  admitted?: number;
}

interface Brief {
  text?: string;
  stoppedAt?: string;
  path?: string;
  steps?: string[];
  ties?: string[];
  trace?: Remark[];
  unknown?: string;
  live?: LiveBrief[];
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
  mark?: number;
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
  lacking: Lacking;
  answerNotes: string[];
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
  timeline: Write[];
  timelineNotes: string[];
  routes: Route[];
  unrouted: Fruitless[];
  leftovers: Leftover[];
  behaviours: Behaviour[];
  audiences: number[][];
  services: Service[];
  serviceFacts: Fact[][];
  targets: string[][];
  plugins: KongPlugin[];
  settings: Record<string, any | undefined>[];
  consumers: Consumer[];
  leftOutConsumers: Fruitless[];
  others: Other[];
  replaced: Replaced[];
  reasons: string[];
  absent: string[];
  whyUnknown: Record<number, string | undefined>;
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
  compared?: string;
  notCompared?: string[];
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
  unknown?: string;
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

interface Fruitless {
  object: number;
  mark?: number;
  label: string;
  hosts?: string[];
}

interface Health {
  controllers: Replica[];
  gateways: Replica[];
}

interface Kind {
  kind: string;
  apiVersion: string;
  aliases: string[];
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

interface KongRequest {
  method: string;
  url: string;
  headers?: string[];
}

interface Lacking {
  routes?: string;
  plugins?: string;
  globalPlugins?: string;
  consumers?: string;
}

interface Leftover {
  name: string;
  where: string;
  stream?: boolean;
  hosts?: string[];
  paths?: string[];
  methods?: string[];
  snis?: string[];
  ports?: string[];
}

interface LiveBrief {
  where: string;
  same?: boolean;
  text?: string;
  route?: string;
  targets?: string[];
  unknown?: string;
}

interface Match {
  stream?: boolean;
  hosts?: string[];
  paths?: string[];
  methods?: string[];
  snis?: string[];
  ports?: string[];
}

interface Objects {
  kinds: Kind[];
  namesOf: number[][];
}

interface Other {
  name: string;
  from: number[];
}

interface Remark {
  plugin: string;
  text: string;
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
  findings?: number[];
  rivalFindings?: number[];
  mark?: number;
  cut?: number[];
  standing?: string;
  changes?: number[];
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
  unreadPlugins?: string[];
  certificates?: number[];
  behaviour: number;
  service: number;
  request?: KongRequest;
  rival?: string;
  answers?: Brief[];
  hasNoCredentials?: boolean;
  ending?: Brief;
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
  endpoints?: number[];
}

interface Shift {
  title: string;
  request?: KongRequest;
  opened?: boolean;
  before: Fate;
  after: Fate;
  hints?: string[];
}

interface Unread {
  what: string;
  why: string;
  kind?: string;
  namespace?: string;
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

interface Write {
  time: string;
  object: number;
  manager: string;
  what: string;
}
