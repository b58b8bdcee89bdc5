//! Where an authored object's values are written, through inheritance and patches.

mod write;

use std::sync::Arc;

use lindwurm_base::{Name, Place};
use lindwurm_compiler::Unit;
use lindwurm_program::{Blueprint, Field, Item, ItemKind, Part, Program, Template, Value};

use crate::{Driver, Location};

/// An object as markup has it.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// A top-level object, such as a scene; or a class, for an object that was spawned.
    pub root: Name,
    /// The way from there down to the object, by the numbers of [`Blueprint::parts`].
    pub slots: Vec<usize>,
}

/// One thing that markup says of a field.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueSource {
    pub location: Location,
    /// The class or top-level object in whose text, or patch, it stands.
    pub item: Name,
    /// `None` for the game's own files.
    pub mod_name: Option<String>,
    /// It is the field's declaration.
    pub is_default: bool,
    /// The field's whole value, once this is applied.
    pub value: Value,
}

/// One of the templates that make an object, with the item that holds it.
#[derive(Clone, Copy)]
struct Layer<'p> {
    item: &'p Item,
    template: &'p Template,
    /// `None` for a class's.
    site: Option<&'p Part>,
}

/// An object with its layers; a later one wins.
struct Traced<'p> {
    blueprint: Blueprint<'p>,
    layers: Vec<Layer<'p>>,
}

impl<'p> Traced<'p> {
    /// `item_of` gives the item that holds one of the blueprint's sites.
    fn of(blueprint: Blueprint<'p>, item_of: impl Fn(&Part) -> Option<&'p Item>) -> Option<Self> {
        let program = blueprint.program;
        let classes = program.lineage(blueprint.class.key).into_iter();
        let classes =
            classes.map(|class| Some(Layer { item: program.item(class.item)?, template: &class.template, site: None }));
        let sites = blueprint
            .sites
            .iter()
            .map(|&site| Some(Layer { item: item_of(site)?, template: &site.template, site: Some(site) }));
        Some(Self { layers: classes.chain(sites).collect::<Option<_>>()?, blueprint })
    }

    fn root(program: &'p Program, name: Name) -> Option<Self> {
        let item = program.item(name)?;
        match &item.kind {
            ItemKind::Object(part) => Self::of(Blueprint::of_part(program, part)?, |_| Some(item)),
            _ => Self::of(Blueprint::of_class(program, name)?, |_| None),
        }
    }

    fn part(&self, blueprint: Blueprint<'p>) -> Option<Self> {
        let holds =
            |layer: &Layer, site: &Part| layer.template.parts.as_ptr_range().contains(&std::ptr::from_ref(site));
        Self::of(blueprint, |site| self.layers.iter().find(|layer| holds(layer, site)).map(|layer| layer.item))
    }

    /// The root, each holder on the way, and the object.
    fn path(program: &'p Program, address: &Address) -> Option<Vec<Self>> {
        let mut path = vec![Self::root(program, address.root)?];
        for &slot in &address.slots {
            let holder = path.last()?;
            path.push(holder.part(holder.blueprint.parts().into_iter().nth(slot)?.blueprint?)?);
        }
        Some(path)
    }

    /// The field, and the item that declares it.
    fn field(&self, key: Name) -> Option<(&'p Field, &'p Item)> {
        let program = self.blueprint.program;
        program
            .ancestry(self.blueprint.class.key)
            .find_map(|class| Some((class.fields.iter().find(|field| field.key == key)?, &**program.item(class.item)?)))
    }
}

fn has_setting(template: &Template, wanted: &dyn Fn(lindwurm_base::Span) -> bool) -> bool {
    template.spans.iter().any(|&span| wanted(span))
        || template.parts.iter().any(|part| has_setting(&part.template, wanted))
}

impl Driver {
    /// Where a field's value in the last good build comes from: the setting that counts, or else the field's declaration.
    pub fn source_of(&self, address: &Address, field: Name) -> Option<ValueSource> {
        self.sources(&self.build()?.program, address, field, |file| self.good_units.get(&file)).pop()
    }

    /// A field's declaration and then each setting of it, of which the last counts, in the files as they are now.
    pub fn sources_of(&self, address: &Address, field: Name) -> Vec<ValueSource> {
        self.sources(self.compiler().program(), address, field, |file| self.compiler().unit(file))
    }

    /// The object that a setting belongs to. `setting` is in the span of the setting's name.
    pub fn address_of_setting(&self, root: Name, setting: lindwurm_base::Span) -> Option<Address> {
        let wanted = |span: lindwurm_base::Span| span.start <= setting.start && setting.end <= span.end;
        let (mut object, mut slots) = (Traced::root(self.compiler().program(), root)?, Vec::new());
        while !object.layers.last()?.template.spans.iter().any(|&span| wanted(span)) {
            let site = object.layers.last()?.template.parts.iter().find(|part| has_setting(&part.template, &wanted))?;
            let parts = object.blueprint.parts().into_iter().enumerate();
            let mut parts = parts.filter_map(|(slot, part)| Some((slot, part.blueprint?)));
            let (slot, part) = parts.find(|(_, part)| part.sites.iter().any(|&other| std::ptr::eq(other, site)))?;
            slots.push(slot);
            object = object.part(part)?;
        }
        Some(Address { root, slots })
    }

    fn sources<'a>(
        &self,
        program: &Program,
        address: &Address,
        key: Name,
        unit: impl Fn(Name) -> Option<&'a Arc<Unit>>,
    ) -> Vec<ValueSource> {
        let Some(object) = Traced::path(program, address).and_then(|mut path| path.pop()) else { return Vec::new() };
        let Some((field, declarer)) = object.field(key) else { return Vec::new() };
        let source = |item: &Item, place: Place, value: &Value, is_default| {
            let location = self.locate(place, &unit);
            let mod_name = location.file.and_then(|file| {
                unit(file)?.origin.as_ref().filter(|origin| origin.is_a_mod()).map(|origin| origin.mod_name.clone())
            });
            ValueSource { location, item: item.name, mod_name, is_default, value: value.clone() }
        };
        let mut value = field.default.clone();
        let mut sources = vec![source(declarer, declarer.anchor.at(field.span), &value, true)];
        for Layer { item, template, .. } in object.layers {
            for (setting, &span) in
                template.settings.iter().zip(&template.spans).filter(|(setting, _)| setting.field == key)
            {
                value.set_member(&setting.members, &setting.value);
                sources.push(source(item, item.anchor.at(span), &value, false));
            }
        }
        sources
    }
}
