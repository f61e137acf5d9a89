-- Works on the example operator as a user would, and prints what it sees. The manual's set-up has been run before.
local function await(what, done)
  assert(vim.wait(300000, done, 20), 'gave up waiting for ' .. what)
end

local function findings(rule)
  return vim.tbl_filter(function(d) return d.code == rule end, vim.diagnostic.get(0))
end

local function say(...) io.stdout:write(table.concat({ ... }, ' '), '\n') end

-- act applies the code action whose title starts with some words, at the first finding of a rule.
local function act(rule, words)
  await(rule, function() return #findings(rule) > 0 end)
  local d = findings(rule)[1]
  vim.api.nvim_win_set_cursor(0, { d.lnum + 1, d.col })
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return vim.startswith(action.title, words) end })
  await('the finding to go', function() return #findings(rule) == 0 end)
end

vim.cmd.edit('upgrade/upgrade.go')
await('a finding', function() return #findings('listupdate') > 0 end)
local first = findings('listupdate')[1]
say('line', first.lnum + 1, vim.diagnostic.severity[first.severity], #first.user_data.lsp.relatedInformation, 'steps', first.user_data.lsp.codeDescription.href)

-- The message names a line, so a new one shows that the unsaved text was checked.
vim.api.nvim_buf_set_lines(0, 0, 0, false, { '// Ünsaved 😀', '' })
await('the edit', function() return findings('listupdate')[1].message ~= first.message end)
say(findings('listupdate')[1].message)

act('listupdate', 'Read the item again')
vim.cmd.write()

vim.cmd.edit('controller/reconciler.go')
act('patchbase', 'Ignore')
vim.cmd.write()

-- A change of the configuration on disk shows at the next save.
vim.cmd.edit('webhook/mutator.go')
await('webhookconflict', function() return #findings('webhookconflict') > 0 end)
vim.fn.writefile({ 'disable: [webhookconflict]' }, '.ctrlvet.yaml')
vim.cmd.write()
await('the configuration', function() return #findings('webhookconflict') == 0 end)
