<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.shardscope.shardscope</id>
  <name>shardscope</name>
  <summary>See where sharded arrays live and what fills each device</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      shardscope opens HDF5 snapshots of sharded arrays and device memory, recorded from JAX, PyTorch or TensorFlow
      jobs. It shows where every piece of every array lives, what each device holds, and how memory moved over time,
      and exports figures and reports.
    </p>
  </description>
  <launchable type="desktop-id">shardscope.desktop</launchable>
  <provides>
    <binary>shardscope</binary>
    <mediatype>application/x-hdf</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
