import { createServer, IncomingMessage, Server } from 'node:http';
import { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { CloudFormation } from './cloudformation';
import { cloudFormationReply } from './cloudformation-api';
import { cloudWatchReply } from './cloudwatch-api';
import { ApiError, ec2Reply, escapeXml, toXml } from './ec2-api';
import { ACCOUNT, INSTANCE_TYPES, REGION, routeTable, securityGroup, subnet, TO_NAT } from './fixtures';
import { Images } from './images';
import { serving } from './serving';
import { InstanceTypeReply } from '../../lib/model/ec2/instance-type-reply';
import { ReservationReply } from '../../lib/model/ec2/reservations';

export interface Call {
  /** As IAM names it. */
  action: string;
  reply(): object;
}

const EKS_ACTIONS = ['DescribeCluster', 'ListNodegroups', 'DescribeNodegroup', 'UpdateNodegroupConfig'];

/** EC2, CloudFormation, Resource Groups, EKS, SSM, STS, SNS, CloudWatch and DynamoDB on loopback, for the real SDK. Tests set its fields. */
export class AwsServer {
  public url = '';
  public reservations: ReservationReply[] = [];
  public instanceTypes: InstanceTypeReply[] = INSTANCE_TYPES;
  public subnets = ['a', 'b', 'c'].map((zone) => subnet(zone));
  public securityGroups = [securityGroup('sg-0nodes')];
  public routeTables: any[] = [routeTable([TO_NAT])];
  public endpoints: any[] = [];
  public groupAssociations: any[] = [];
  public images = new Images();
  public instances: any[] = [];
  public groups: Record<string, string[]> = {};
  public cluster = {
    name: 'prod',
    arn: `arn:aws:eks:${REGION}:${ACCOUNT}:cluster/prod`,
    status: 'ACTIVE',
    endpoint: '',
    certificateAuthority: { data: '' },
    version: '1.34',
    kubernetesNetworkConfig: { ipFamily: 'ipv4', serviceIpv4Cidr: '10.100.0.0/16' },
    resourcesVpcConfig: { subnetIds: ['subnet-0c', 'subnet-0a', 'subnet-0b'], clusterSecurityGroupId: 'sg-0cluster' },
  };
  public nodegroups: Record<
    string,
    {
      status?: string;
      tags?: Record<string, string>;
      scalingConfig: { minSize: number; desiredSize: number; maxSize: number };
    }
  > = {};
  /** The deployed stacks that CloudFormation's API shows, by name. */
  public stacks: Record<string, CloudFormation> = {};
  public stackStatus = 'UPDATE_COMPLETE';
  public exports: Record<string, string> = {};
  public pageSize = 1000;
  /** CloudWatch itself sends 100,800. */
  public pointsAPage = 1000;

  public calls: string[] = [];
  public regions = new Set<string>();
  public accessKeys = new Set<string>();
  public metrics: any[] = [];
  public items = new Map<string, object>();
  public messages: { topic: string; subject: string; body: string }[] = [];
  public brokenTopics: string[] = [];
  private server?: Server;

  /** Returns the error to answer a call with, if any. */
  public refuse: (action: string, accessKey: string) => ApiError | undefined = () => undefined;

  public async start(): Promise<this> {
    const server = createServer(
      serving(async (request, response) => {
        const { status, headers, body } = this.respond(request, await text(request));
        response.writeHead(status, headers).end(body);
      }),
    );
    await new Promise<void>((resolve) => server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }, resolve));
    this.server = server;
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    process.env.AWS_ENDPOINT_URL = this.url;
    return this;
  }

  public stop(): void {
    this.server?.close().closeAllConnections();
  }

  public reset(): void {
    Object.assign(this, { ...new AwsServer(), server: this.server, url: this.url });
  }

  /** Denies these actions to every caller, or only to the one with this access key. */
  public deny(pattern: RegExp, only?: string): void {
    this.refuse = (action, accessKey) =>
      pattern.test(action) && (only ?? accessKey) === accessKey
        ? new ApiError(
            action.startsWith('ec2:')
              ? 'UnauthorizedOperation'
              : action.startsWith('cloudformation:')
                ? 'AccessDenied'
                : 'AccessDeniedException',
            'You are not authorized to perform this operation.',
            403,
          )
        : undefined;
  }

  public page<T>(items: T[], token?: string | null) {
    const end = Number(token ?? 0) + this.pageSize;
    return { page: items.slice(Number(token ?? 0), end), next: end < items.length ? String(end) : undefined };
  }

  public respond(request: IncomingMessage, body: string) {
    const [, accessKey, region, service] =
      request.headers.authorization?.match(/Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)\//) ?? [];
    const { action, reply } = this.route(service, request, body);
    const name = action.split(':')[1];
    const isXml = ['ec2', 'sts', 'sns', 'iam', 'cloudformation'].includes(service);
    const headers = { 'content-type': isXml ? 'text/xml' : 'application/json' };
    this.calls.push(action);
    this.regions.add(region);
    this.accessKeys.add(accessKey);
    try {
      const refusal = this.refuse(action, accessKey);
      if (refusal) throw refusal;
      const result = reply();
      const members = Object.entries(result)
        .map(([key, value]) => `<${key}>${value}</${key}>`)
        .join('');
      const xml = service === 'ec2' ? toXml(result) : `<${name}Result>${members}</${name}Result>`;
      return {
        status: 200,
        headers,
        body: isXml ? `<${name}Response>${xml}</${name}Response>` : JSON.stringify(result),
      };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const xml = `<Error><Code>${error.code}</Code><Message>${escapeXml(error.message)}</Message></Error>`;
      const wrapped =
        service === 'ec2' ? `<Response><Errors>${xml}</Errors></Response>` : `<ErrorResponse>${xml}</ErrorResponse>`;
      return {
        status: error.status,
        headers: { ...headers, 'x-amzn-errortype': error.code },
        body: isXml ? wrapped : JSON.stringify({ message: error.message }),
      };
    }
  }

  protected route(service: string, request: IncomingMessage, body: string): Call {
    const query = new URLSearchParams(body);
    const target = String(request.headers['x-amz-target']).split('.')[1];
    const field = (name: string) => query.get(name) ?? '';
    switch (service) {
      case 'ec2':
        return { action: `ec2:${field('Action')}`, reply: () => ec2Reply(this, field('Action'), query) };
      case 'cloudformation':
        return {
          action: `cloudformation:${field('Action')}`,
          reply: () => cloudFormationReply(this, field('Action'), query),
        };
      case 'ssm':
        return { action: 'ssm:GetParameter', reply: () => this.images.parameter(JSON.parse(body).Name) };
      case 'sts':
        return { action: `sts:${field('Action')}`, reply: () => ({ Account: ACCOUNT }) };
      case 'sns':
        return {
          action: `sns:${field('Action')}`,
          reply: () => ({
            MessageId: this.publish({
              topic: field('TopicArn'),
              subject: field('Subject'),
              body: field('Message'),
            }),
          }),
        };
      case 'monitoring':
        return {
          action: `cloudwatch:${target}`,
          reply: () =>
            target === 'PutMetricData'
              ? { count: this.metrics.push(JSON.parse(body)) }
              : cloudWatchReply(target, JSON.parse(body), this.metrics, this.pointsAPage),
        };
      case 'dynamodb':
        return { action: `dynamodb:${target}`, reply: () => this.item(JSON.parse(body)) };
      case 'resource-groups':
        return { action: 'resource-groups:ListGroupResources', reply: () => this.groupResources(JSON.parse(body)) };
      default:
        return this.eksCall(request, body);
    }
  }

  private publish(message: AwsServer['messages'][number]): number {
    if (this.brokenTopics.includes(message.topic)) throw new ApiError('NotFound', 'Topic does not exist', 404);
    return this.messages.push(message);
  }

  private item({ TableName, Key, Item }: any) {
    const key = JSON.stringify([TableName, (Key ?? Item).Id]);
    if (Item) this.items.set(key, Item);
    return Item ? {} : { Item: this.items.get(key) };
  }

  private groupResources({ Group, NextToken }: { Group: string; NextToken?: string }) {
    if (!this.groups[Group]) throw new ApiError('NotFoundException', 'Cannot find group', 404);
    const { page, next } = this.page(this.groups[Group], NextToken);
    const identifier = (id: string) => ({
      ResourceArn: `arn:aws:ec2:${REGION}:${ACCOUNT}:capacity-reservation/${id}`,
      ResourceType: 'AWS::EC2::CapacityReservation',
    });
    return { Resources: page.map((id) => ({ Identifier: identifier(id) })), NextToken: next };
  }

  private eksCall(request: IncomingMessage, body: string): Call {
    const segments = new URL(request.url ?? '', this.url).pathname.split('/').slice(2);
    const [clusterName, , nodegroupName] = segments;
    const action = EKS_ACTIONS[segments.length - 1];
    return {
      action: `eks:${action}`,
      reply: () => {
        const nodegroup = this.nodegroups[nodegroupName];
        if (clusterName !== this.cluster.name || (nodegroupName && !nodegroup)) {
          throw new ApiError('ResourceNotFoundException', 'Not found', 404);
        }
        if (action === 'UpdateNodegroupConfig') nodegroup.scalingConfig = JSON.parse(body).scalingConfig;
        return { cluster: this.cluster, nodegroups: Object.keys(this.nodegroups), nodegroup };
      },
    };
  }
}

/** A server for the tests of one file, as new before each. */
export function useAws(): AwsServer {
  const aws = new AwsServer();
  beforeAll(() => aws.start());
  beforeEach(() => aws.reset());
  afterAll(() => aws.stop());
  return aws;
}
