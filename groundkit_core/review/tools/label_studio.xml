<View>
  <Style>
    .side { flex: 0 0 250px; padding-left: 16px; }
    .side > div { position: sticky; top: 0; }
  </Style>
  <View style="display: flex">
    <View style="flex: 1; min-width: 0">
      <RectangleLabels name="label" toName="image" canRotate="false" opacity="0.08">
        <Label value="text" background="#1565c0"/>
        <Label value="section_header" background="#c62828"/>
        <Label value="table" background="#2e7d32"/>
        <Label value="list_item" background="#00838f"/>
        <Label value="picture" background="#ef6c00"/>
        <Label value="caption" background="#6a1b9a"/>
        <Label value="title" background="#ad1457"/>
        <Label value="footnote" background="#4e342e"/>
        <Label value="code" background="#283593"/>
        <Label value="formula" background="#9e9d24"/>
        <Label value="page_header" background="#757575"/>
        <Label value="page_footer" background="#757575"/>
      </RectangleLabels>
      <Image name="image" value="$image" zoom="true" zoomControl="true" width="100%" maxWidth="100%"/>
      <TextArea name="text" toName="image" perRegion="true" displayMode="region-list" editable="true" rows="4"
                maxSubmissions="1" placeholder="Its text. For a table: a row on each line, with | between cells."/>
    </View>
    <View className="side">
      <View>
        <Text name="place" value="$place"/>
        <Text name="reason" value="$reason"/>
        <Header value="Decision" size="5"/>
        <Choices name="verdict" toName="image" choice="single-radio" required="true"
                 requiredMessage="Choose accept, correct or reject.">
          <Choice value="accept" hint="The text is right." hotkey="alt+a"/>
          <Choice value="correct" hint="Use the regions as I have edited them." hotkey="alt+c"/>
          <Choice value="reject" hint="Keep this out of the index." hotkey="alt+x"/>
        </Choices>
        <Header value="A question that it answers (optional)" size="5"/>
        <TextArea name="question" toName="image" editable="true" maxSubmissions="1"/>
        <View visibleWhen="region-selected">
          <Header value="Place in the reading order" size="5"/>
          <Number name="order" toName="image" perRegion="true" step="0.5"/>
        </View>
        <View visibleWhen="region-selected" whenTagName="label" whenLabelValue="section_header,list_item">
          <Header value="Level" size="5"/>
          <Number name="level" toName="image" perRegion="true" min="1" max="9"/>
        </View>
      </View>
    </View>
  </View>
</View>
