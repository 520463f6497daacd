// Completion scripts for bash and zsh, drawn from the tables that also drive the parser.
#include "cli/commands.h"
#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool names_paths(const char *argument) {
    return argument && (strstr(argument, "FILE") || strstr(argument, "PATH"));
}

// Prints the words that an option takes, each after a space. Many options have none.
static void print_values(const struct command *command, const struct option_spec *option) {
    const struct workload *workload = command->workload;
    if (option->choices) {
        for (const char *const *choice = option->choices; *choice; choice++) {
            printf(" %s", *choice);
        }
    } else if (workload && !strcmp(option->name, "variant")) {
        for (const struct variant *variant = workload->variants; variant->name; variant++) {
            printf(" %s", variant->name);
        }
        fputs(" all", stdout);
    } else if (workload && !strcmp(option->name, PARAM_PRECISION)) {
        for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
            if (workload->precisions & PRECISION_BIT(precision)) {
                printf(" %s", precision_name(precision));
            }
        }
        fputs(" all", stdout);
    }
}

static const char *bare_words(const struct command *command) {
    return !strcmp(command->name, "completion") ? " bash zsh" : "";
}

static void print_bash_cases(const struct command *command) {
    struct option_spec *options = command_options(command);
    for (const struct option_spec *option = options; option->name; option++) {
        if (option->kind == OPTION_FLAG || option->kind == OPTION_OPTIONAL_TEXT) {
            continue;
        }
        printf("        '%s --%s'", command->name, option->name);
        if (option->letter) {
            printf(" | '%s -%c'", command->name, option->letter);
        }
        printf(") %swords='", names_paths(option->argument) ? "paths=yes " : "");
        print_values(command, option);
        puts("' ;;");
    }
    printf("        '%s '*) %swords='%s --help", command->name,
           names_paths(command->arguments) ? "paths=yes " : "", bare_words(command));
    for (const struct option_spec *option = options; option->name; option++) {
        printf(" --%s", option->name);
    }
    puts("' ;;");
    free(options);
}

static void print_bash(void) {
    puts("_gpubench() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "    local command=${COMP_WORDS[1]} words='' paths=''\n"
         "    # bash splits --name=value into three words.\n"
         "    [[ $word != = ]] || word=''\n"
         "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    ((COMP_CWORD > 1)) || command=''\n"
         "    case \"$command $before\" in");
    struct command command;
    for (size_t i = 0; command_at(i, &command); i++) {
        print_bash_cases(&command);
    }
    fputs("        ' '*) words='--help --version", stdout);
    for (size_t i = 0; command_at(i, &command); i++) {
        printf(" %s", command.name);
    }
    puts("' ;;\n"
         "    esac\n"
         "    if [[ $paths && $word != -* ]]; then\n"
         "        compopt -o default\n"
         "        COMPREPLY=()\n"
         "    else\n"
         "        local last=${word##*,}\n"
         "        local listed=${word%\"$last\"}\n"
         "        mapfile -t COMPREPLY < <(compgen -P \"$listed\" -W \"$words\" -- \"$last\")\n"
         "    fi\n"
         "}\n"
         "complete -F _gpubench gpubench");
}

// Text inside a single-quoted specification of _arguments or _describe.
static void print_zsh_text(const char *text) {
    for (const char *c = text; *c; c++) {
        if (*c == '\'') {
            fputs("'\\''", stdout);
        } else {
            printf("%s%c", strchr("[]:\\", *c) ? "\\" : "", *c);
        }
    }
}

// What follows an option's name in its specification: the help, the argument and its values.
static void print_zsh_details(const struct command *command, const struct option_spec *option) {
    putchar('[');
    print_zsh_text(option->help);
    putchar(']');
    if (option->kind != OPTION_FLAG) {
        fputs(option->kind == OPTION_OPTIONAL_TEXT ? "::" : ":", stdout);
        print_zsh_text(option->argument);
        fputs(names_paths(option->argument) ? ":_files" : ":_sequence compadd -", stdout);
        print_values(command, option);
    }
    putchar('\'');
}

static void print_zsh_case(const struct command *command) {
    printf("    %s) _arguments -s '--help[show the options and examples]'", command->name);
    struct option_spec *options = command_options(command);
    for (const struct option_spec *option = options; option->name; option++) {
        const char *repeats = option->kind == OPTION_REPEATED ? "*" : "";
        bool flag = option->kind == OPTION_FLAG;
        printf(" \\\n        '%s--%s%s%s", repeats, option->name, flag ? "" : "=",
               option->kind == OPTION_OPTIONAL_TEXT ? "-" : "");
        print_zsh_details(command, option);
        if (option->letter) {
            printf(" \\\n        '%s-%c%s", repeats, option->letter, flag ? "" : "+");
            print_zsh_details(command, option);
        }
    }
    free(options);
    if (names_paths(command->arguments)) {
        fputs(" '*:file:_files'", stdout);
    } else if (command->arguments) {
        printf(" '::argument:(%s)'", bare_words(command));
    }
    puts(" ;;");
}

static void print_zsh(void) {
    puts("#compdef gpubench\n"
         "if ((CURRENT == 2)); then\n"
         "    local -a known=(");
    struct command command;
    for (size_t i = 0; command_at(i, &command); i++) {
        printf("        '%s:", command.name);
        print_zsh_text(command.summary);
        puts("'");
    }
    puts("    )\n"
         "    _describe command known\n"
         "    return\n"
         "fi\n"
         "shift words\n"
         "((CURRENT--))\n"
         "case $words[1] in");
    for (size_t i = 0; command_at(i, &command); i++) {
        print_zsh_case(&command);
    }
    puts("esac");
}

static int completion_main(const struct invocation *invocation, struct error *error) {
    const char *shell = invocation->argument_count == 1 ? invocation->arguments[0] : "";
    if (!strcmp(shell, "bash")) {
        print_bash();
    } else if (!strcmp(shell, "zsh")) {
        print_zsh();
    } else {
        error_record(error, ERROR_INPUT, "completion takes one shell: bash or zsh");
        return EXIT_BAD_INPUT;
    }
    return EXIT_SUCCESS;
}

const struct command completion_command = {
    .name = "completion",
    .summary = "print a completion script for bash or zsh",
    .group = GROUP_SET_UP,
    .description = "Prints a script that completes commands, options and their values. make "
                   "install puts both scripts where the shells find them.",
    .arguments = "SHELL",
    .examples =
        (const struct example[]){
            {"completion bash > ~/.local/share/bash-completion/completions/gpubench",
             "for your own bash"},
            {"completion zsh > ~/.zfunc/_gpubench", "for zsh, with ~/.zfunc in fpath"},
            {0},
        },
    .without_report = true,
    .main = completion_main,
};
