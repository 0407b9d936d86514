import { CfnParameter, CfnResource, IResolvable, Reference, Token, Tokenization } from 'aws-cdk-lib';
import { isPlainObject } from '../../model/collections';
import { listOf } from '../../model/prose';
import { Warning, warningsWhere } from '../../model/warning';

/** CloudFormation joins a token's value into JSON as it is, and has no function that could escape it. */
export function tokenWarnings(freeText: Record<string, unknown>): Warning[] {
  const props = Object.keys(freeText).filter((prop) => hasArbitraryToken(freeText[prop]));
  return warningsWhere({
    id: 'tokenInText',
    when: props.length > 0,
    cause: `A value in ${listOf(props)} comes from a parameter, an import or a custom resource, and goes into JSON unescaped. A quote, a backslash or a line break in it would be misread or break the deploy.`,
    fix: 'Keep those out, or give the text at synth.',
  });
}

function hasArbitraryToken(value: unknown): boolean {
  if (typeof value === 'string') {
    return Token.isUnresolved(value) && Tokenization.reverseString(value).tokens.some(isArbitrary);
  }
  return (Array.isArray(value) || isPlainObject(value)) && Object.entries(value).flat().some(hasArbitraryToken);
}

/**
 * Whether a token's value could hold a quote or a backslash. The region, and the names and ARNs of AWS's own resources,
 * cannot.
 */
function isArbitrary(token: IResolvable): boolean {
  if (!Reference.isReference(token)) return !/\[AWS\.\w+\./.test(Token.asString(token));
  const { target } = token;
  return (
    target instanceof CfnParameter ||
    (CfnResource.isCfnResource(target) && /^Custom::|CustomResource|SSM/.test(target.cfnResourceType))
  );
}
