"""The hosted providers that other tools know by name, so that their files need give no URL, API or key."""

from typing import NamedTuple

from modelendpoint.api.harnesses import CHAT, MESSAGES, RESPONSES


class BuiltIn(NamedTuple):
    key_variable: str
    base_url: str = ""
    protocol: str = CHAT
    """Empty for an API that no harness of ours speaks."""


# Their key is a login's token, which the tool renews. By Pi's, OpenCode's and LiteLLM's names.
LOGINS = ("github-copilot", "github_copilot", "openai-codex", "chatgpt")

# By Pi's names, with the API that Pi uses.
BUILT_IN = {
    "amazon-bedrock": BuiltIn("AWS_BEARER_TOKEN_BEDROCK", protocol=""),
    "ant-ling": BuiltIn("ANT_LING_API_KEY", "https://api.ant-ling.com/v1"),
    "anthropic": BuiltIn("ANTHROPIC_API_KEY", "https://api.anthropic.com", MESSAGES),
    "azure-openai-responses": BuiltIn("AZURE_OPENAI_API_KEY", protocol=""),
    "cerebras": BuiltIn("CEREBRAS_API_KEY", "https://api.cerebras.ai/v1"),
    "cloudflare-ai-gateway": BuiltIn("CLOUDFLARE_API_KEY", protocol=MESSAGES),
    "cloudflare-workers-ai": BuiltIn("CLOUDFLARE_API_KEY"),
    "deepseek": BuiltIn("DEEPSEEK_API_KEY", "https://api.deepseek.com"),
    "fireworks": BuiltIn("FIREWORKS_API_KEY", "https://api.fireworks.ai/inference", MESSAGES),
    "github-copilot": BuiltIn("COPILOT_GITHUB_TOKEN", protocol=""),
    "google": BuiltIn("GEMINI_API_KEY", protocol=""),
    "google-vertex": BuiltIn("GOOGLE_CLOUD_API_KEY", protocol=""),
    "groq": BuiltIn("GROQ_API_KEY", "https://api.groq.com/openai/v1"),
    "huggingface": BuiltIn("HF_TOKEN", "https://router.huggingface.co/v1"),
    "kimi-coding": BuiltIn("KIMI_API_KEY", "https://api.kimi.com/coding", MESSAGES),
    "minimax": BuiltIn("MINIMAX_API_KEY", "https://api.minimax.io/anthropic", MESSAGES),
    "minimax-cn": BuiltIn("MINIMAX_CN_API_KEY", "https://api.minimaxi.com/anthropic", MESSAGES),
    "mistral": BuiltIn("MISTRAL_API_KEY", protocol=""),
    "moonshotai": BuiltIn("MOONSHOT_API_KEY", "https://api.moonshot.ai/v1"),
    "moonshotai-cn": BuiltIn("MOONSHOT_API_KEY", "https://api.moonshot.cn/v1"),
    "nvidia": BuiltIn("NVIDIA_API_KEY", "https://integrate.api.nvidia.com/v1"),
    "openai": BuiltIn("OPENAI_API_KEY", "https://api.openai.com/v1", RESPONSES),
    "openai-codex": BuiltIn("OPENAI_API_KEY", protocol=""),
    "opencode": BuiltIn("OPENCODE_API_KEY", "https://opencode.ai/zen/v1"),
    "opencode-go": BuiltIn("OPENCODE_API_KEY", "https://opencode.ai/zen/go/v1"),
    "openrouter": BuiltIn("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
    "together": BuiltIn("TOGETHER_API_KEY", "https://api.together.ai/v1"),
    "vercel-ai-gateway": BuiltIn("AI_GATEWAY_API_KEY", "https://ai-gateway.vercel.sh", MESSAGES),
    "xai": BuiltIn("XAI_API_KEY", "https://api.x.ai/v1"),
    "xiaomi": BuiltIn("XIAOMI_API_KEY", "https://api.xiaomimimo.com/v1"),
    "xiaomi-token-plan-ams": BuiltIn("XIAOMI_TOKEN_PLAN_AMS_API_KEY", "https://token-plan-ams.xiaomimimo.com/v1"),
    "xiaomi-token-plan-cn": BuiltIn("XIAOMI_TOKEN_PLAN_CN_API_KEY", "https://token-plan-cn.xiaomimimo.com/v1"),
    "xiaomi-token-plan-sgp": BuiltIn("XIAOMI_TOKEN_PLAN_SGP_API_KEY", "https://token-plan-sgp.xiaomimimo.com/v1"),
    "zai": BuiltIn("ZAI_API_KEY", "https://api.z.ai/api/coding/paas/v4"),
    "zai-coding-cn": BuiltIn("ZAI_CODING_CN_API_KEY", "https://open.bigmodel.cn/api/coding/paas/v4"),
}
