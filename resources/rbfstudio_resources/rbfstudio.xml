<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-rbfstudio">
    <comment>RBF Studio project or model</comment>
    <sub-class-of type="application/zip"/>
    <icon name="rbfstudio"/>
    <glob pattern="*.rbf"/>
  </mime-type>
</mime-info>
