<!-- A trolley on a rail, with a load on a rod. -->
<mujoco>
  <option timestep="0.02"/>
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody>
    <geom type="capsule" fromto="-0.6 0 1 1.4 0 1" size="0.01"/>
    <geom name="goal" type="box" pos="0.8 0 0.2" size="0.1 0.1 0.02"/>
    <body pos="0 0 1">
      <joint name="trolley" type="slide" axis="1 0 0" damping="2"/>
      <geom type="box" size="0.08 0.05 0.04" mass="1"/>
      <body>
        <joint name="swing" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.7" size="0.008" mass="0.05"/>
        <geom name="load" pos="0 0 -0.7" size="0.06" mass="1"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor name="drive" joint="trolley" gear="8" ctrllimited="true" ctrlrange="-1 1"/></actuator>
  <sensor>
    <framepos name="load" objtype="geom" objname="load"/>
    <jointvel name="swing rate" joint="swing"/>
  </sensor>
</mujoco>
