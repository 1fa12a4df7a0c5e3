import type { components, operations } from './schema';

type Records = components['schemas'];

export type Agent = Records['Agent'];
export type AgentVersion = Records['AgentVersion'];
export type Approval = Records['Approval'];
export type Attachment = Records['Attachment'];
export type AuditEntry = Records['AuditEntry'];
export type Backend = Records['Backend'];
export type BackendKind = Records['BackendKind'];
export type Backup = Records['Backup'];
export type BackupSchedule = Records['BackupSchedule'];
export type KnowledgeDocument = Records['Document'];
export type Wave = Records['Wave'];
export type WaveSettings = NonNullable<Records['Mission']['waves']>;
export type WikiGraph = Records['WikiGraph'];
export type WikiPage = Records['WikiPage'];
export type WikiVersion = Records['WikiVersion'];
export type Board = Records['Board'];
export type Task = Records['Task'];
export type TaskSummary = Records['TaskSummary'];
export type Budget = Records['Budget'];
export type BurnPoint = Records['BurnPoint'];
export type Chat = Records['Chat'];
export type GitCommit = Records['GitCommit'];
export type GitFile = Records['GitFile'];
export type GitRemote = Records['GitRemote'];
export type GitStatus = Records['GitStatus'];
export type GitTransfer = NonNullable<GitRemote['transfer']>;
export type HealthReport = Records['HealthReport'];
export type McpServer = Records['McpServer'];
export type Retention = Records['Retention'];
export type RetentionPreview = Records['RetentionPreview'];
export type Compaction = Records['Compaction'];
export type Connector = Records['Connector'];
export type Extension = Records['Extension'];
export type ExtensionManifest = Records['ExtensionManifest'];
export type ExtensionReview = Records['ExtensionReview'];
export type Delivery = Records['Delivery'];
export type Edit = Records['Edit'];
export type EditedTurn = Records['EditedTurn'];
export type FileEntry = Records['FileEntry'];
export type Finding = Records['Finding'];
export type Embeddings = Records['Embeddings'];
export type Heartbeat = Records['Heartbeat'];
export type Identity = Records['Identity'];
export type LinkedUser = Records['LinkedUser'];
export type Memory = Records['Memory'];
export type Message = Records['Message'];
export type Mission = Records['Mission'];
export type Model = Records['Model'];
export type Occurrence = Records['Occurrence'];
export type PlanStep = Records['PlanStep'];
export type Platform = Records['Platform'];
export type Preset = Records['Preset'];
export type Project = Records['Project'];
export type Proposal = Records['Proposal'];
export type Provider = Records['Provider'];
export type Pull = Records['Pull'];
export type Room = Records['Room'];
export type RoomMessage = Records['RoomMessage'];
export type Run = Records['Run'];
export type RunStep = Records['RunStep'];
export type Schedule = Records['Schedule'];
export type SearchEngine = Records['SearchEngine'];
export type Secret = Records['Secret'];
export type Share = Records['Share'];
export type ShareLink = Records['ShareLink'];
export type Source = Records['Source'];
export type Skill = Records['Skill'];
export type SkillSummary = Records['SkillSummary'];
export type Starter = Records['Starter'];
export type Subscription = Records['Subscription'];
export type Token = Records['Token'];
export type Tool = Records['Tool'];
export type UsageGroup = Records['UsageGroup'];
export type UsageTotal = Records['UsageTotal'];
export type User = Records['User'];
export type Webhook = Records['Webhook'];
export type WebhookReceipt = Records['WebhookReceipt'];
export type Workflow = Records['Workflow'];
export type WorkflowApproval = Records['WorkflowApproval'];
export type WorkflowOutlineStep = Records['WorkflowOutlineStep'];
export type WorkflowRun = Records['WorkflowRun'];
export type WorkflowStep = Records['WorkflowStep'];
export type WorkflowTemplate = Records['WorkflowTemplate'];

/** The JSON body that an operation takes. */
export type Input<Name extends keyof operations> =
  NonNullable<operations[Name]['requestBody']> extends {
    content: { 'application/json': infer Body };
  }
    ? Body
    : never;

/** The JSON that an operation answers 200 with. */
export type Output<Name extends keyof operations> = operations[Name]['responses'] extends {
  200: { content: { 'application/json': infer Body } };
}
  ? Body
  : never;
