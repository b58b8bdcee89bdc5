//! `explain`: the diagnostics' pages.

use lindwurm_base::Code;
use lindwurm_base::words::nearest;
use lindwurm_player::Stop;
use lindwurm_player::terminal::out;

/// A section for each code. Tests compile every example in it.
const PAGES: [&str; 5] = [
    include_str!("../explanations/content.md"),
    include_str!("../explanations/assets.md"),
    include_str!("../explanations/mods.md"),
    include_str!("../explanations/views.md"),
    include_str!("../explanations/worlds.md"),
];

fn page(code: Code) -> &'static str {
    let sections = PAGES.iter().flat_map(|pages| pages.split("\n## ")).filter_map(|section| section.split_once('\n'));
    sections.into_iter().find(|(heading, _)| *heading == code.slug()).map_or("", |(_, page)| page.trim())
}

pub(crate) fn explain(slug: Option<&str>) -> Result<(), Stop> {
    let Some(slug) = slug else {
        let line = |code: &Code| format!("{:20} {}\n", code.slug(), page(*code).lines().next().unwrap_or(""));
        out(&Code::ALL.iter().map(line).collect::<String>());
        return Ok(());
    };
    let code = Code::from_slug(slug).ok_or_else(|| {
        let guess = nearest(slug, Code::ALL.iter().map(|code| code.slug()));
        let help =
            guess.map_or("`lindwurm explain` lists them".to_owned(), |guess| format!("did you mean `{}`?", guess.word));
        Stop::Machine(format!("there is no diagnostic `{slug}`; {help}"))
    })?;
    out(&format!("{}[{slug}]\n\n{}\n", code.severity().word(), page(code)));
    Ok(())
}
